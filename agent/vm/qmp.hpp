#pragma once

#include <filesystem>
#include <mutex>
#include <string>
#include <string_view>

#include "support/base/deadline.hpp"
#include "support/base/fd.hpp"
#include "support/base/json.hpp"

namespace space::agent {

// QEMU's control socket. It connects on first use. Any thread may call it, and calls take turns.
// A guest may have taken QEMU over, so replies are bounded and their text is made printable.
class Qmp {
 public:
  explicit Qmp(std::filesystem::path socket) : path_(std::move(socket)) {}

  // Returns the command's result. `fd`, if given, travels with the command.
  Json call(std::string_view command, const Json& arguments, const Deadline& deadline, int fd = -1);

 private:
  int64_t send(std::string_view command, const Json& arguments, const Deadline& deadline, int fd);
  Json await(int64_t id, const Deadline& deadline);

  std::filesystem::path path_;
  std::timed_mutex turn_;
  Fd socket_;
  std::string unread_;
  int64_t last_id_ = 0;
};

}  // namespace space::agent
