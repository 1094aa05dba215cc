#pragma once

#include <filesystem>
#include <string>

#include "support/base/json.hpp"
#include "support/crypto/sealing.hpp"

namespace space::agent {

// Documents that are encrypted with the node's key, which it makes at its first use. One writer at a time for each.
class SealedFolder {
 public:
  explicit SealedFolder(std::filesystem::path folder);

  // Null if there is none. Throws "damaged_secrets" and "newer_format".
  Json read(const std::string& name) const;
  // Returns once it is on the disk.
  void write(const std::string& name, const Json& content) const;

 private:
  std::filesystem::path path_of(const std::string& name) const { return folder_ / (name + ".sealed"); }

  std::filesystem::path folder_;
  crypto::SealingKey key_;
};

}  // namespace space::agent
