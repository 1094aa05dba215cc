#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "planner/installation/store.hpp"
#include "server/runtime/databases.hpp"
#include "support/base/secret.hpp"

namespace space::server::e2b {

// An API key is a token of ours, spelt as the SDK insists.
Secret key_of_token(const Secret& token);
Secret token_of_key(const std::string& key);

// What an access token or a traffic token stands for: one sandbox, with the rights of one of our tokens.
struct Grant {
  std::string sandbox_id;
  std::string token_id;
};

// What a signed URL asks for, as its query spells it.
struct SignedUse {
  std::string path;
  std::string action;  // read or write
  std::string user;
  std::optional<std::string> expiry;
};

// As the SDK signs.
std::string signature_of(const SignedUse& use, const Secret& access_token);

// Sandboxes' tokens are derived and never stored, so the database alone gives none away.
class Keys {
 public:
  explicit Keys(Secret root) : root_(std::move(root)) {}
  // Makes the file if it is missing. Throws "newer_format".
  static Keys in_file(const std::filesystem::path& file);
  // For servers with no home: it is sealed there, and the first of them makes it.
  static Keys in_database(Databases& databases, const planner::KeySource& keys);

  Secret access_token(const Grant& grant) const;
  std::optional<Grant> open(const std::string& access_token) const;
  Secret traffic_token(const Grant& grant) const;
  std::optional<Grant> open_traffic(const std::string& sandbox_id, const std::string& traffic_token) const;
  // The same for the same request. It cannot be guessed, since a sandbox's id opens its public ports.
  std::string change_id(std::string_view request) const;

 private:
  std::string seal(std::string_view purpose, std::string_view text) const;

  Secret root_;
};

}  // namespace space::server::e2b
