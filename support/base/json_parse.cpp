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
    members_.emplace_back(name, nullptr);
    return true;
  }
  bool start_object(size_t /*size*/) override { return enter({.is_object = true, .first = members_.size()}); }
  bool start_array(size_t /*size*/) override { return enter({.is_object = false, .first = items_.size()}); }
  bool end_object() override { return add(Json::object(leave(members_))); }
  bool end_array() override { return add(leave(items_)); }
  // The library's message quotes the text, which may hold a secret.
  bool parse_error(size_t position, const std::string& /*token*/, const nlohmann::json::exception& /*why*/) override {
    throw Error("bad_json", "the text is not JSON, at byte " + std::to_string(position));
  }

 private:
  struct Open {
    bool is_object = false;
    size_t first = 0;  // of its entries in members_ or items_
  };

  bool enter(Open open) {
    if (open_.size() == kMaxDepth) throw Error("bad_json", "the JSON is nested more than 64 levels deep");
    open_.push_back(open);
    return true;
  }

  template <typename Entry>
  std::vector<Entry> leave(std::vector<Entry>& entries) {
    const auto first = entries.begin() + static_cast<ptrdiff_t>(open_.back().first);
    std::vector<Entry> finished(std::make_move_iterator(first), std::make_move_iterator(entries.end()));
    entries.erase(first, entries.end());
    open_.pop_back();
    return finished;
  }

  bool add(Json value) {
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (open_.back().is_object) {
      members_.back().second = std::move(value);
    } else {
      items_.push_back(std::move(value));
    }
    return true;
  }

  Json root_;
  std::vector<Open> open_;
  // All that are open share these, so that each gets one allocation, of its own size, when it ends.
  Json::Array items_;
  Json::Members members_;
};

}  // namespace

Json Json::parse(std::string_view text) {
  TreeBuilder builder;
  nlohmann::json::sax_parse(text, &builder);
  return builder.take();
}

}  // namespace space
