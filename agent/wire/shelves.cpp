#include "agent/wire/shelves.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "support/base/diagnostic.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/policy/url.hpp"

namespace space::wire {
namespace {

constexpr size_t kLongestName = 256;
constexpr size_t kLongestPath = 1024;
constexpr int64_t kLongestCache = 24 * 3600;

bool has_only(std::string_view text, std::string_view punctuation) {
  const std::string allowed = "abcdefghijklmnopqrstuvwxyz0123456789" + std::string(punctuation);
  return !text.empty() && text.size() <= kLongestName && to_lower(text).find_first_not_of(allowed) == std::string::npos;
}

bool is_plain_segment(std::string_view text) { return has_only(text, "-_.") && text != "." && text != ".."; }

bool is_plain_path(std::string_view text) {
  return text.size() <= kLongestName && std::ranges::all_of(split(text, '/'), is_plain_segment);
}

// Or one fleet's objects could lie among another's.
void check_outside_installations(std::string_view path) {
  constexpr size_t kLength = std::string_view("space-00000000-0000-0000-0000-000000000000").size();
  for (const std::string_view part : split(path, '/')) {
    if (!part.starts_with("space-") || part.size() != kLength || std::ranges::count(part, '-') != 5) continue;
    throw Error("bad_path", in_quotes(path) + " leads into an installation's objects",
                "end it before " + std::string(part));
  }
}

std::string with_profile(const std::string& profile, const std::string& place) {
  return profile.empty() ? place : profile + '@' + place;
}

void require_canonical(const std::string& text, std::string (*canonical)(std::string_view)) {
  if (canonical(text) != text) throw Error("bad_request", in_quotes(text) + " is not in its canonical form");
}

}  // namespace

std::string StoreSpec::location() const {
  return s3 ? fmt::format("s3://{}/{}", s3->bucket, s3->prefix) : folder + '/';
}

std::string StoreSpec::permit() const {
  if (!s3) return location();
  return with_profile(
      s3->profile, s3->endpoint.empty() ? location() : fmt::format("{}/{}/{}", s3->endpoint, s3->bucket, s3->prefix));
}

std::string KeySpec::name() const {
  if (vault_transit) return fmt::format("vault_transit:{}/{}", vault_transit->mount, vault_transit->name);
  return aws_kms ? fmt::format("aws_kms:{}/{}", aws_kms->region, aws_kms->key) : "file:" + file;
}

std::string KeySpec::permit() const {
  if (!aws_kms) return name();
  const KmsSpec& kms = *aws_kms;
  return with_profile(
      kms.profile, kms.endpoint.empty() ? name() : fmt::format("aws_kms:{}/{}/{}", kms.endpoint, kms.region, kms.key));
}

std::string checked_bucket(std::string_view text) {
  if (text.size() < 3 || text.size() > 63 || !has_only(text, "-.") || to_lower(text) != text ||
      !has_only(text.substr(0, 1), "") || !has_only(text.substr(text.size() - 1), "") ||
      text.find("..") != std::string_view::npos) {
    throw Error("bad_bucket", in_quotes(text) + " is not the name of a bucket",
                "write the name alone, in 3 to 63 lower-case letters, digits, - and .; a path in it goes in prefix");
  }
  return std::string(text);
}

std::string checked_prefix(std::string_view text) {
  if (text.starts_with('/')) text.remove_prefix(1);
  if (text.ends_with('/')) text.remove_suffix(1);
  if (text.empty()) return "";
  if (!is_plain_path(text)) {
    throw Error("bad_prefix", in_quotes(text) + " cannot be a prefix",
                "write one such as teams/ci: up to 256 letters, digits and -_. with one / between parts");
  }
  check_outside_installations(text);
  return std::string(text) + '/';
}

std::string checked_region(std::string_view text) {
  if (!has_only(text, "-_") || text.size() > 63) {
    throw Error("bad_region", in_quotes(text) + " is not the name of a region", "write one such as eu-west-1");
  }
  return std::string(text);
}

std::string checked_endpoint(std::string_view text) {
  // It quotes nothing, since the text may hold a login.
  const auto refusal = [] {
    return Error("bad_url", "this is not the URL of a server",
                 "write one such as https://storage.example.com:9000, with no login and no path");
  };
  if (text.find_first_of("@?#") != std::string_view::npos) throw refusal();
  policy::Url url;
  try {
    url = policy::Url::parse(text);
  } catch (const Error&) {
    throw refusal();
  }
  if (url.is_tcp() || url.path != "/") throw refusal();
  std::string origin = url.text();
  if (origin.ends_with('/')) origin.pop_back();
  return origin;
}

std::string checked_private_endpoint(std::string_view text) {
  std::string origin = checked_endpoint(text);
  const policy::Url url = policy::Url::parse(origin);
  if (url.scheme == "http" && url.host != "localhost" && url.host != "127.0.0.1" && url.host != "::1") {
    throw Error("bad_url", "plain HTTP would show data keys to the network",
                "use https://, with `ca` for a private authority; http:// is for 127.0.0.1 alone");
  }
  return origin;
}

std::string checked_profile(std::string_view text) {
  if (!has_only(text, "-_.+")) {
    throw Error("bad_profile", in_quotes(text) + " cannot be the name of a profile", "it has letters, digits and -_.+");
  }
  return std::string(text);
}

std::string checked_node_path(std::string_view text) {
  std::string path = std::filesystem::path(text).lexically_normal();
  if (path.ends_with('/')) path.pop_back();
  if (!path.starts_with('/') || path.size() > kLongestPath || printable(path) != path ||
      path.find_first_of("\n\t*") != std::string::npos) {
    throw Error("bad_path", in_quotes(text) + " is not a whole path on the node",
                "the agent opens it, wherever the manifest is: write one that starts with /, such as /srv/space/ci");
  }
  check_outside_installations(path);
  return path;
}

std::string checked_transit_mount(std::string_view text) {
  if (text.ends_with('/')) text.remove_suffix(1);
  if (!is_plain_path(text)) {
    throw Error("bad_vault_path", in_quotes(text) + " is not the path of an engine in Vault",
                "write it as `vault secrets list` does, such as transit");
  }
  return std::string(text);
}

std::string checked_transit_name(std::string_view text) {
  if (!is_plain_segment(text)) {
    throw Error("bad_vault_path", in_quotes(text) + " is not the name of a key in Vault",
                "write the name alone, in letters, digits and -_.; its engine's path goes in mount");
  }
  return std::string(text);
}

std::string checked_kms_key(std::string_view text) {
  if (!has_only(text, "-_/:")) {
    throw Error("bad_key", in_quotes(text) + " does not name a key in AWS KMS", "write its id, its ARN, or alias/NAME");
  }
  return std::string(text);
}

void check_spec(const StoreSpec& store) {
  if (store.s3.has_value() != store.folder.empty()) throw Error("bad_request", "a store is a bucket or a folder");
  if (!has_only(store.installation, "-")) throw Error("bad_request", "a store needs the id of its installation");
  if (!store.s3) return require_canonical(store.folder, checked_node_path);
  require_canonical(store.s3->bucket, checked_bucket);
  require_canonical(store.s3->prefix, checked_prefix);
  require_canonical(store.s3->region, checked_region);
  if (!store.s3->endpoint.empty()) require_canonical(store.s3->endpoint, checked_endpoint);
  if (!store.s3->profile.empty()) require_canonical(store.s3->profile, checked_profile);
}

void check_spec(const KeySpec& key) {
  const std::array given{key.vault_transit.has_value(), key.aws_kms.has_value(), !key.file.empty()};
  if (std::ranges::count(given, true) != 1) throw Error("bad_request", "a key is in Vault, in AWS KMS or in a file");
  if (key.cache_seconds < 1 || key.cache_seconds > kLongestCache) throw Error("bad_request", "cache is 1s to 24h");
  if (!key.file.empty()) require_canonical(key.file, checked_node_path);
  if (key.vault_transit) {
    require_canonical(key.vault_transit->mount, checked_transit_mount);
    require_canonical(key.vault_transit->name, checked_transit_name);
  }
  if (!key.aws_kms) return;
  require_canonical(key.aws_kms->key, checked_kms_key);
  require_canonical(key.aws_kms->region, checked_region);
  if (!key.aws_kms->endpoint.empty()) require_canonical(key.aws_kms->endpoint, checked_private_endpoint);
  if (!key.aws_kms->profile.empty()) require_canonical(key.aws_kms->profile, checked_profile);
}

}  // namespace space::wire
