#include "guest/daemon/vsock_port.hpp"

#include <sys/socket.h>
// It needs the header above.
#include <linux/vm_sockets.h>

#include "guest/protocol/machine.hpp"
#include "support/base/error.hpp"

namespace space::guest {
namespace {

constexpr int kFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;

}  // namespace

VsockPort::VsockPort() : listener_(check_errno(socket(AF_VSOCK, SOCK_STREAM | kFlags, 0), "open a vsock")) {
  const sockaddr_vm address{.svm_family = AF_VSOCK, .svm_port = kVsockPort, .svm_cid = VMADDR_CID_ANY};
  check_errno(bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), "bind the vsock");
  check_errno(listen(listener_.get(), SOMAXCONN), "listen on the vsock");
}

// The listener comes last, since it replaces the connection.
void VsockPort::watch(Watches& watches) {
  if (connection_) {
    watches.add(connection_, wanted_events(), [this](short events) {
      if (events != POLLOUT && !receive_from(connection_)) connection_.close();
    });
  }
  watches.add(listener_, POLLIN, [this](short) { accept_host(); });
}

void VsockPort::flush() {
  if (connection_) send_to(connection_);
}

void VsockPort::accept_host() {
  sockaddr_vm peer{};
  socklen_t size = sizeof peer;
  Fd accepted(accept4(listener_.get(), reinterpret_cast<sockaddr*>(&peer), &size, kFlags));
  // A process of the guest must not command a daemon that runs as root.
  if (accepted && peer.svm_cid == VMADDR_CID_HOST) connection_ = std::move(accepted);
}

}  // namespace space::guest
