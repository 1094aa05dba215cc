#include "support/keys/key_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/base/codec.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/store/settings_file.hpp"

namespace space::keys {
namespace {

using crypto::SealingKey;

constexpr const char* kFormOfFile = "each line is a key from `openssl rand -hex 32`, or a comment after #";

std::string text_of(const Context& context) { return "data key " + to_json(context).dump(); }

// A wrapped text is the id of a line's key, a colon, and what that key has sealed.
class KeyFile final : public Wrapper {
 public:
  explicit KeyFile(std::filesystem::path path) : path_(std::move(path)) {}

  std::string_view service() const override { return "file"; }

  std::string wrap(const Secret& plain, const Context& context, std::stop_token /*stop*/) override {
    const SealingKey newest = read_key_file(path_).back();
    return newest.id() + ':' + newest.seal(plain, text_of(context));
  }

  Secret unwrap(const std::string& wrapped, const Context& context, std::stop_token /*stop*/) override {
    const std::vector<SealingKey> keys = read_key_file(path_);
    const auto key = std::ranges::find(keys, version_of(wrapped), &SealingKey::id);
    if (key == keys.end()) {
      throw Error("key_refused", fmt::format("no line of {} is the key {}", path_.string(), version_of(wrapped)),
                  "nothing is lost: put that line back");
    }
    std::optional<Secret> plain = key->open(wrapped.substr(wrapped.find(':') + 1), text_of(context));
    if (!plain) throw Error("key_refused", "the data key was altered, or is another fleet's");
    return std::move(*plain);
  }

  std::string version_of(std::string_view wrapped) const override {
    return printable(wrapped.substr(0, std::min<size_t>(wrapped.find(':'), 32)));
  }

 private:
  std::filesystem::path path_;
};

}  // namespace

std::vector<SealingKey> parse_key_lines(const std::vector<std::string>& lines, const std::string& place) {
  std::vector<SealingKey> keys;
  for (size_t index = 0; index < lines.size(); ++index) {
    const std::string_view text = trim(std::string_view(lines[index]).substr(0, lines[index].find('#')));
    if (text.empty()) continue;
    try {
      keys.push_back(SealingKey::parse(text));
    } catch (const Error&) {
      throw Error("bad_key", fmt::format("{}:{}: this is not a key of 64 hexadecimal digits", place, index + 1),
                  kFormOfFile);
    }
  }
  if (keys.empty()) throw Error("bad_key", place + " holds no key", kFormOfFile);
  return keys;
}

std::vector<SealingKey> read_key_file(const std::filesystem::path& path) {
  try {
    if (const auto lines = store::read_settings_file(path)) return parse_key_lines(*lines, path);
  } catch (const Error& error) {
    throw Error(error.code() == "system" ? "key_unreachable" : "key_refused", error.cause(), error.remedy());
  }
  throw Error("key_refused", fmt::format("the key file {} is missing", path.string()),
              "put it back on the node; for a new key, write the output of `openssl rand -hex 32` there");
}

std::unique_ptr<Wrapper> key_file(const std::filesystem::path& path) { return std::make_unique<KeyFile>(path); }

}  // namespace space::keys
