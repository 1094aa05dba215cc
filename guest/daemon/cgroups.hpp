#pragma once

#include <cstdint>
#include <string>

#include "support/base/fd.hpp"

namespace space::guest {

// The bytes that commands may use together, of those that are free now.
uint64_t workload_memory();

// One process and all that it starts, which neither setsid nor a double fork leaves.
class Cgroup {
 public:
  // `parent` must outlive it.
  Cgroup(const Fd& parent, std::string name);

  Fd open() const;
  void set(const std::string& file, std::string_view value) const;
  void kill() const;
  // False while it holds a process.
  bool remove() const;

 private:
  int parent_;
  std::string name_;
};

// Commands share limits that leave the daemon memory and pids. Tasks stand outside them, so that a guest whose
// workload has taken everything can still be copied from and halted.
class Cgroups {
 public:
  Cgroups();

  Cgroup for_command();
  Cgroup for_task();
  // The microseconds of processor time that all commands have used.
  uint64_t workload_time() const;

 private:
  Fd workload_;
  Fd tasks_;
  std::string pids_per_command_;
  uint64_t count_ = 0;
};

}  // namespace space::guest
