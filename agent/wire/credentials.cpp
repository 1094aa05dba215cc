#include "agent/wire/credentials.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/base/diagnostic.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/crypto/sealing.hpp"

namespace space::wire {
namespace {

constexpr size_t kLongestSecret = 16 << 10;
constexpr size_t kLongestVaultPath = 512;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool is_plain_text(std::string_view text) {
  while (!text.empty()) {
    const size_t length = utf8_length(text);
    if (length == 0 || static_cast<unsigned char>(text.front()) < ' ' || text.front() == '\x7F') return false;
    text.remove_prefix(length);
  }
  return true;
}

bool is_plain_segment(std::string_view segment) {
  return !segment.empty() && segment != "." && segment != ".." &&
         to_lower(segment).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.@+=:") == std::string::npos;
}

crypto::SealingKey sealing_key(const Secret& bytes) { return crypto::SealingKey::parse(to_hex(bytes.reveal())); }

// Not its name, which a rename changes without the customer's key. The installation's key binds it to that.
std::string context_of(const std::string& fleet) { return "credential value of fleet " + fleet; }

}  // namespace

LockedValue lock_value(const Secret& value, const std::string& fleet, const std::string& key_id, const Secret& key) {
  return {key_id, sealing_key(key).seal(value, context_of(fleet))};
}

std::optional<Secret> unlock_value(const LockedValue& locked, const std::string& fleet, const Secret& key) {
  return sealing_key(key).open(locked.sealed, context_of(fleet));
}

std::vector<CredentialValue> unlocked(std::vector<CredentialValue> values, const DataKeys& keys) {
  for (CredentialValue& entry : values) {
    const auto key = entry.locked ? keys.find(entry.locked->key_id) : keys.end();
    if (key == keys.end()) continue;
    if (auto value = unlock_value(*entry.locked, entry.fleet, key->second)) entry.value = {std::move(*value)};
  }
  return values;
}

void check_succession(const CredentialValues& held, const CredentialValues& offered) {
  const bool is_later = held.store == offered.store && held.generation < offered.generation;
  const bool nothing_to_lose = held.values.empty() && (held.store != offered.store || offered.values.empty());
  if (offered.overwrite || is_later || nothing_to_lose || held.values == offered.values) return;
  if (held.store == offered.store) {
    throw Error("later_values", "it holds later values than the database, which may have been put back to a copy");
  }
  throw Error("other_values", fmt::format("it holds {} that this database does not know",
                                          counted(held.values.size(), "value", "values")));
}

Secret secret_from(std::string_view bytes, size_t shortest) {
  if (bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());
  while (bytes.ends_with('\n') || bytes.ends_with('\r')) bytes.remove_suffix(1);
  const auto refuse = [](std::string_view why, std::string remedy) {
    throw Error("bad_secret", fmt::format("the value {}", why), std::move(remedy));
  };
  if (bytes.empty()) refuse("is empty", "check the command or the file that gives it");
  if (bytes.size() > kLongestSecret) refuse("is longer than the limit of 16KiB", "give the token or password alone");
  if (bytes.find_first_of("\r\n") != std::string_view::npos) {
    refuse("has more than one line, which no header can hold", "give the token or password alone");
  }
  if (!is_plain_text(bytes)) {
    refuse("has a control character, or is not UTF-8, so no header can hold it", "save it as UTF-8 text");
  }
  if (bytes.starts_with(' ') || bytes.ends_with(' ')) {
    refuse("starts or ends with a space, which a header would lose", "remove the space");
  }
  if (bytes.size() < shortest) {
    refuse("is too short to be masked in responses", fmt::format("use one of at least {} bytes", shortest));
  }
  return Secret(std::string(bytes));
}

std::string checked_vault_path(std::string_view path) {
  const std::vector<std::string_view> segments = split(path, '/');
  if (path.size() > kLongestVaultPath || segments.size() < 2 || !std::ranges::all_of(segments, is_plain_segment)) {
    throw Error("bad_vault_path", in_quotes(path) + " is not the path of a secret in Vault",
                fmt::format("write it as for `vault kv get`, such as secret/ci/github: up to {} letters, digits and "
                            "-_.@+=: with one / between parts, and no part that is . or ..",
                            kLongestVaultPath));
  }
  return std::string(path);
}

}  // namespace space::wire
