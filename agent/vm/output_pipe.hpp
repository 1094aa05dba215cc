#pragma once

#include <filesystem>
#include <mutex>
#include <string>

#include "support/base/fd.hpp"

namespace space::agent {

// A named pipe for what a VMM prints. The VMM holds it open for reading too, and never waits to write. So while no
// agent reads, it keeps 64KiB and drops the rest, and fills no disk. Any thread may call it.
class OutputPipe {
 public:
  // Replaces whatever is at the path.
  static void make(const std::filesystem::path& path);
  static Fd open(const std::filesystem::path& path);

  explicit OutputPipe(const std::filesystem::path& path) : pipe_(open(path)) {}

  // What has come since the last call, or the last 64KiB of it.
  std::string take();
  // The last 4KiB, taken or not.
  std::string tail();

 private:
  void drain();

  Fd pipe_;
  std::mutex mutex_;
  std::string untaken_;
  std::string tail_;
};

}  // namespace space::agent
