#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "agent/archive/cipher.hpp"
#include "agent/archive/layout.hpp"
#include "support/store/object_store.hpp"

// Reads and writes what says where an archive's chunks are. Calls throw "archive_damaged" and "newer_format".
namespace space::agent::archive {

// A line of JSON with the header, the sealed contents, and the digest of both.
class Catalogue {
 public:
  static std::optional<Catalogue> read(store::ObjectStore& objects, const std::string& name, std::stop_token stop);
  static std::string bytes_of(const Header& header, const Contents& contents, Cipher& cipher);

  const Header& header() const { return header_; }
  Contents open(Cipher& cipher) const;

 private:
  Header header_;
  std::string bytes_;  // without the digest
};

// Throws "bad_request" unless it is an archive's name.
std::string catalogue_of(const std::string& name);

// A run of one pack's bytes.
class PackPart {
 public:
  PackPart(store::ObjectStore& objects, const std::string& pack, store::Range range, std::stop_token stop);

  // The plain bytes of a place within it, which last until the cipher's next call. `what` names them in an error.
  std::string_view open(const Place& place, Cipher& cipher, std::string_view what) const;

 private:
  uint64_t start_;
  std::optional<std::string> bytes_;
};

Index read_index(store::ObjectStore& objects, const Place& place, Cipher& cipher, std::string_view what,
                 std::stop_token stop);

}  // namespace space::agent::archive
