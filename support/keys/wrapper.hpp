#pragma once

#include <map>
#include <stop_token>
#include <string>
#include <string_view>

#include "support/base/secret.hpp"

namespace space::keys {

// What a wrapped text is for. It is no secret, and a service may log it and decide by it.
using Context = std::map<std::string, std::string>;

// Encrypts a few bytes with a key that a customer holds. Any thread may call it. Calls throw "key_refused" where the
// answer is no, "key_unreachable" where there is none, and "cancelled" after a stop.
class Wrapper {
 public:
  virtual ~Wrapper() = default;

  // "file", "vault_transit" or "aws_kms".
  virtual std::string_view service() const = 0;
  // ASCII, made with the key's newest version.
  virtual std::string wrap(const Secret& plain, const Context& context, std::stop_token stop) = 0;
  virtual Secret unwrap(const std::string& wrapped, const Context& context, std::stop_token stop) = 0;
  // Of the key that made this text, for people. Empty where the service does not tell.
  virtual std::string version_of(std::string_view wrapped) const = 0;
};

}  // namespace space::keys
