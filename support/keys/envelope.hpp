#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "support/base/codec.hpp"

namespace space::keys {

// A data key as it is stored. It is no secret.
struct Envelope {
  static constexpr int64_t kFormat = 1;

  // Throws "newer_format", or "key_damaged".
  static Envelope parse(std::string_view text);
  std::string text() const;

  int64_t format = kFormat;
  std::string id;
  int64_t created_at = 0;  // these two in milliseconds since 1970
  int64_t wrapped_at = 0;
  std::string service;  // these three of the customer's key
  std::string key;
  std::string version;
  std::string wrapped;
  SPACE_FIELDS(format, id, created_at, wrapped_at, service, key, version, wrapped)
};

}  // namespace space::keys
