#pragma once

#include <cstdint>
#include <string>

#include "support/base/codec.hpp"

namespace space::wire {

// The public side of the authority that a node's guests trust. Times are in seconds since 1970.
struct AuthorityReport {
  std::string root;  // PEM
  std::string name;
  std::string fingerprint;  // the digest of the root's DER
  int64_t created_at = 0;
  int64_t expires_at = 0;
  int64_t intermediate_expires_at = 0;
  int64_t earlier_roots = 0;  // that still vouch for this one
  SPACE_FIELDS(root, name, fingerprint, created_at, expires_at, intermediate_expires_at, earlier_roots)
};

// It names the root to replace, so that a repeat does nothing.
struct Rotation {
  std::string fingerprint;
  SPACE_FIELDS(fingerprint)
};

}  // namespace space::wire
