#pragma once

#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include "support/base/fd.hpp"

namespace space {

// Unix sockets of `type` SOCK_STREAM or SOCK_SEQPACKET. The folder's path may be of any length.
// Listening replaces a stale socket file. Connecting fails at once, never waits, if the listener's queue is full.
Fd listen_unix(const std::filesystem::path& path, int type);
Fd connect_unix(const std::filesystem::path& path, int type);

// Sends all the bytes, with copies of `fds` attached to the first. Never raises SIGPIPE.
void send_with_fds(int socket, std::string_view bytes, std::span<const int> fds, const Deadline& deadline);
// Blocks for one read, and appends the descriptors that came with it. Returns 0 at the end.
size_t receive_with_fds(int socket, std::span<char> buffer, std::vector<Fd>& fds);

}  // namespace space
