#include "support/base/unix_socket.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "support/base/error.hpp"

namespace space {
namespace {

constexpr size_t kMaxFds = 64;

struct alignas(cmsghdr) ControlBuffer {
  std::array<char, CMSG_SPACE(kMaxFds * sizeof(int))> bytes{};
};

// An address holds 107 bytes, so the folder is named by a descriptor.
class ShortAddress {
 public:
  explicit ShortAddress(const std::filesystem::path& path)
      : folder_(Fd::open(path.parent_path(), O_PATH | O_DIRECTORY)) {
    const std::string name = fmt::format("/proc/self/fd/{}/{}", folder_.get(), path.filename().string());
    if (name.size() >= sizeof address_.sun_path) throw_errno("name the socket " + path.string(), ENAMETOOLONG);
    address_.sun_family = AF_UNIX;
    name.copy(address_.sun_path, name.size());
  }
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address_); }

 private:
  Fd folder_;
  sockaddr_un address_{};
};

}  // namespace

Fd listen_unix(const std::filesystem::path& path, int type) {
  const std::string doing = "listen on " + path.string();
  const ShortAddress address(path);
  Fd listener(check_errno(socket(AF_UNIX, type | SOCK_CLOEXEC, 0), doing));
  unlink(path.c_str());
  check_errno(bind(listener.get(), address.get(), sizeof(sockaddr_un)), doing);
  check_errno(listen(listener.get(), SOMAXCONN), doing);
  return listener;
}

Fd connect_unix(const std::filesystem::path& path, int type) {
  const std::string doing = "connect to " + path.string();
  const ShortAddress address(path);
  Fd peer(check_errno(socket(AF_UNIX, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), doing));
  check_errno(connect(peer.get(), address.get(), sizeof(sockaddr_un)), doing);
  check_errno(fcntl(peer.get(), F_SETFL, 0), doing);
  return peer;
}

void send_with_fds(int socket, std::string_view bytes, std::span<const int> fds, const Deadline& deadline) {
  if (fds.size() > kMaxFds) throw_errno("send descriptors", EMSGSIZE);
  while (!bytes.empty()) {
    iovec data{.iov_base = const_cast<char*>(bytes.data()), .iov_len = bytes.size()};
    msghdr message{.msg_iov = &data, .msg_iovlen = 1};
    ControlBuffer control;
    if (!fds.empty()) {
      message.msg_control = control.bytes.data();
      message.msg_controllen = CMSG_SPACE(fds.size_bytes());
      cmsghdr* header = CMSG_FIRSTHDR(&message);
      header->cmsg_level = SOL_SOCKET;
      header->cmsg_type = SCM_RIGHTS;
      header->cmsg_len = CMSG_LEN(fds.size_bytes());
      std::memcpy(CMSG_DATA(header), fds.data(), fds.size_bytes());
    }
    const ssize_t sent = sendmsg(socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent >= 0) {
      bytes.remove_prefix(static_cast<size_t>(sent));
      fds = {};
    } else if (errno != EAGAIN && errno != EINTR) {
      throw_errno("send on a socket");
    } else if (!wait_for(socket, POLLOUT, deadline)) {
      deadline.check("sending on a socket");
    }
  }
}

size_t receive_with_fds(int socket, std::span<char> buffer, std::vector<Fd>& fds) {
  iovec data{.iov_base = buffer.data(), .iov_len = buffer.size()};
  ControlBuffer control;
  msghdr message{
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = control.bytes.data(), .msg_controllen = control.bytes.size()};
  const ssize_t count =
      check_errno(TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC)), "receive on a socket");
  for (cmsghdr* header = CMSG_FIRSTHDR(&message); header != nullptr; header = CMSG_NXTHDR(&message, header)) {
    if (header->cmsg_level != SOL_SOCKET || header->cmsg_type != SCM_RIGHTS) continue;
    for (size_t offset = 0; CMSG_LEN(offset) < header->cmsg_len; offset += sizeof(int)) {
      int number = -1;
      std::memcpy(&number, CMSG_DATA(header) + offset, sizeof number);
      fds.emplace_back(number);
    }
  }
  if ((message.msg_flags & (MSG_TRUNC | MSG_CTRUNC)) != 0) throw_errno("receive on a socket", EMSGSIZE);
  return static_cast<size_t>(count);
}

}  // namespace space
