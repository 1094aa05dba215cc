#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "support/base/fd.hpp"

namespace space::agent {

// A mount namespace whose read-only root holds the given files, at their own paths, and nothing else of the host.
// It is made once, and each VMM takes a copy. No mount of it shows on the host, so nothing is left to clear.
class JailRoot {
 public:
  // A device among `files` may be opened by any user inside, whatever its owner and mode on the host.
  explicit JailRoot(std::vector<std::filesystem::path> files);

  int mount_namespace() const { return namespace_.get(); }
  // False once an upgrade has replaced one of the files, whose old content the jail keeps.
  bool is_current() const;

 private:
  std::vector<std::filesystem::path> files_;
  std::string versions_;
  Fd namespace_;
};

}  // namespace space::agent
