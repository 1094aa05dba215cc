#include "server/e2b/keys.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "planner/installation/secrets.hpp"
#include "server/runtime/tokens.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/text.hpp"
#include "support/crypto/compare.hpp"
#include "support/crypto/hash.hpp"
#include "support/crypto/hmac.hpp"

namespace space::server::e2b {
namespace {

constexpr std::string_view kKeyPrefix = "e2b_";
constexpr std::string_view kTokenPrefix = "space_";
constexpr int kFormatVersion = 1;

Secret respelt(const std::string& text, std::string_view from, std::string_view to) {
  return Secret(text.starts_with(from) ? std::string(to) + text.substr(from.size()) : text);
}

// Of servers that start at once, the first one's stays.
void make_key_file(const fs::path& file) {
  const TemporaryFolder folder(file.parent_path());
  const fs::path draft = folder.path() / "draft";
  replace_file(draft, Json::object({{"format_version", kFormatVersion}, {"key", to_hex(random_bytes(32))}}).dump());
  if (link(draft.c_str(), file.c_str()) != 0 && errno != EEXIST) throw_errno("make " + file.string());
  sync_path(file.parent_path());
}

}  // namespace

Secret key_of_token(const Secret& token) { return respelt(token.reveal(), kTokenPrefix, kKeyPrefix); }

Secret token_of_key(const std::string& key) { return respelt(key, kKeyPrefix, kTokenPrefix); }

std::string signature_of(const SignedUse& use, const Secret& access_token) {
  std::string text = fmt::format("{}:{}:{}:{}", use.path, use.action, use.user, access_token.reveal());
  if (use.expiry) text += ':' + *use.expiry;
  const std::string encoded = crypto::to_base64(crypto::sha256_bytes(text));
  return "v1_" + encoded.substr(0, encoded.find('='));
}

Keys Keys::in_file(const fs::path& file) {
  if (!fs::exists(file)) make_key_file(file);
  const std::string text = read_file(file);
  try {
    const Json stored = Json::parse(text);
    if (stored["format_version"].as_integer() <= kFormatVersion) return Keys(Secret(stored["key"].as_string()));
  } catch (const Error&) {
    // The parser's own words could quote the key.
    throw Error("damaged_file", file.string() + " is damaged",
                "remove it; programs that use E2B's SDK then have to connect to their sandboxes again");
  }
  throw Error("newer_format", file.string() + " is from a newer release of space", "use that release");
}

Keys Keys::in_database(Databases& databases, const planner::KeySource& keys) {
  Secret root;
  databases.write([&](const planner::Query& query) {
    root = planner::shared_secret(query, keys, "key of the E2B face", [] { return Secret(to_hex(random_bytes(32))); });
  });
  return Keys(std::move(root));
}

Secret Keys::access_token(const Grant& grant) const {
  const std::string named = grant.sandbox_id + '.' + grant.token_id;
  return Secret(named + '.' + seal("access", named));
}

std::optional<Grant> Keys::open(const std::string& access_token) const {
  const std::vector<std::string_view> parts = split(access_token, '.');
  if (parts.size() != 3) return std::nullopt;
  const Grant grant{.sandbox_id = std::string(parts[0]), .token_id = std::string(parts[1])};
  return crypto::same_secret(this->access_token(grant).reveal(), access_token) ? std::optional(grant) : std::nullopt;
}

Secret Keys::traffic_token(const Grant& grant) const {
  return Secret(grant.token_id + '.' + seal("traffic", grant.sandbox_id + '.' + grant.token_id));
}

std::optional<Grant> Keys::open_traffic(const std::string& sandbox_id, const std::string& traffic_token) const {
  const Grant grant{.sandbox_id = sandbox_id, .token_id = traffic_token.substr(0, traffic_token.find('.'))};
  return crypto::same_secret(this->traffic_token(grant).reveal(), traffic_token) ? std::optional(grant) : std::nullopt;
}

std::string Keys::change_id(std::string_view request) const { return id_from(seal("change", request)); }

std::string Keys::seal(std::string_view purpose, std::string_view text) const {
  return to_hex(crypto::hmac_sha256(root_.reveal(), fmt::format("{} {}", purpose, text)));
}

}  // namespace space::server::e2b
