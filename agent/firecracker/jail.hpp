#pragma once

#include <sys/types.h>

#include <filesystem>

#include "support/base/fd.hpp"

namespace space::agent::firecracker {

// The root folder of a running VMM, which can put anything there. So no link is followed, and only what its user owns
// is taken. Each call throws "no_such_file" for a name that is not there.
class Jail {
 public:
  Jail(const std::filesystem::path& root, uid_t user);

  Fd connect(const char* name) const;
  Fd read(const char* name) const;
  // Copies a whole file in, for the VMM to read.
  void add(const char* name, const Fd& source) const;
  // Mounts a file of the host, for the VMM to write. remove() unmounts it.
  void lend(const char* name, const Fd& file, const Fd& mount_namespace) const;
  void remove(const char* name) const;

 private:
  Fd find(const char* name, mode_t type) const;

  Fd root_;
  uid_t user_;
};

}  // namespace space::agent::firecracker
