#include <limits>
#include <nlohmann/json.hpp>

#include "support/base/error.hpp"
#include "support/base/json.hpp"

namespace space {
namespace {

constexpr size_t kMaxDepth = 64;

class TreeBuilder final : public nlohmann::json_sax<nlohmann::json> {
 public:
  Json take() { return std::move(root_); }

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(int64_t value) override { return add(value); }
  bool number_unsigned(uint64_t value) override {
    return value > std::numeric_limits<int64_t>::max() ? add(static_cast<double>(value)) : add(value);
  }
  bool number_float(double value, const std::string& /*text*/) override { return add(value); }
  bool string(std::string& value) override { return add(value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool key(std::string& name) override {
    open_.back().members.emplace_back(name, nullptr);
    return true;
  }
  bool start_object(size_t /*size*/) override { return enter(); }
  bool start_array(size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(Json::object(std::move(open_.back().members))); }
  bool end_array() override { return leave(std::move(open_.back().items)); }
  // The library's message quotes the text, which may hold a secret.
  bool parse_error(size_t position, const std::string& /*token*/, const nlohmann::json::exception& /*why*/) override {
    throw Error("bad_json", "the text is not JSON, at byte " + std::to_string(position));
  }

 private:
  struct Open {
    Json::Array items;
    Json::Members members;
  };

  bool enter() {
    if (open_.size() == kMaxDepth) throw Error("bad_json", "the JSON is nested more than 64 levels deep");
    open_.emplace_back();
    return true;
  }

  bool leave(Json finished) {
    open_.pop_back();
    return add(std::move(finished));
  }

  bool add(Json value) {
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (open_.back().members.empty()) {
      open_.back().items.push_back(std::move(value));
    } else {
      open_.back().members.back().second = std::move(value);
    }
    return true;
  }

  Json root_;
  std::vector<Open> open_;
};

}  // namespace

Json Json::parse(std::string_view text) {
  TreeBuilder builder;
  nlohmann::json::sax_parse(text, &builder);
  return builder.take();
}

}  // namespace space
