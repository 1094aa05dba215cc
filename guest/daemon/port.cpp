#include "guest/daemon/port.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "guest/daemon/serial_port.hpp"
#include "guest/daemon/vsock_port.hpp"
#include "guest/protocol/messages.hpp"
#include "support/base/files.hpp"

namespace space::guest {
namespace {

constexpr size_t kPageSize = 4096;

// The module took its device, if there is one, while it loaded.
bool has_vsock() {
  return std::ranges::any_of(list_folder("/sys/bus/virtio/drivers/vmw_vsock_virtio_transport"),
                             [](const std::string& name) { return name.starts_with("virtio"); });
}

}  // namespace

std::unique_ptr<Port> Port::open() {
  if (has_vsock()) return std::make_unique<VsockPort>();
  return std::make_unique<SerialPort>();
}

void Port::send_to(const Fd& stream) {
  while (!outgoing_.unsent().empty()) {
    const std::string_view bytes = outgoing_.unsent();
    ssize_t count = write(stream.get(), bytes.data(), bytes.size());
    // The driver wants contiguous memory, which a guest under pressure may lack.
    if (count < 0 && errno == ENOMEM) count = write(stream.get(), bytes.data(), std::min(bytes.size(), kPageSize));
    if (count <= 0) return;
    outgoing_.mark_sent(count);
  }
}

bool Port::receive_from(const Fd& stream) {
  // A serial port gives one page at most to each read.
  static std::array<char, kChunkSize / 2> scratch;
  size_t filled = 0;
  bool open = true;
  while (filled < scratch.size()) {
    const ssize_t count = read(stream.get(), scratch.data() + filled, scratch.size() - filled);
    if (count <= 0) {
      open = count < 0 && errno == EAGAIN;
      break;
    }
    filled += count;
  }
  incoming_.feed({scratch.data(), filled});
  return open;
}

}  // namespace space::guest
