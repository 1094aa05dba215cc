#include "guest/daemon/vsock_port.hpp"

#include <sys/socket.h>
// It needs the header above.
#include <linux/vm_sockets.h>

#include "guest/protocol/machine.hpp"
#include "support/base/error.hpp"

namespace space::guest {
namespace {

constexpr int kFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;

Fd open_listener() {
  Fd listener(check_errno(socket(AF_VSOCK, SOCK_STREAM | kFlags, 0), "open a vsock"));
  const sockaddr_vm address{.svm_family = AF_VSOCK, .svm_port = kVsockPort, .svm_cid = VMADDR_CID_ANY};
  check_errno(bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), "bind the vsock");
  check_errno(listen(listener.get(), SOMAXCONN), "listen on the vsock");
  return listener;
}

}  // namespace

VsockPort::VsockPort()
    : listener_(open_listener(), [this](uint32_t /*events*/) { accept_host(); }),
      connection_(Fd(), [this](uint32_t events) {
        if (events != EPOLLOUT && !receive_from(connection_.fd())) connection_.reset();
      }) {
  listener_.want(EPOLLIN);
}

void VsockPort::flush() {
  if (connection_) send_to(connection_.fd());
}

void VsockPort::accept_host() {
  sockaddr_vm peer{};
  socklen_t size = sizeof peer;
  Fd accepted(accept4(listener_.fd().get(), reinterpret_cast<sockaddr*>(&peer), &size, kFlags));
  // A process of the guest must not command a daemon that runs as root.
  if (accepted && peer.svm_cid == VMADDR_CID_HOST) connection_.reset(std::move(accepted));
}

}  // namespace space::guest
