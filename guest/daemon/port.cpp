#include "guest/daemon/port.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "guest/daemon/boot.hpp"
#include "guest/protocol/machine.hpp"
#include "guest/protocol/messages.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/text.hpp"

namespace space::guest {
namespace {

constexpr size_t kPageSize = 4096;

Fd open_port() {
  const fs::path ports = "/sys/class/virtio-ports";
  fs::path device;
  await_device("the port " + std::string(kPortName), [&] {
    for (const std::string& port : list_folder(ports)) {
      if (trim(read_file_if_present(ports / port / "name").value_or("")) == kPortName) device = "/dev/" + port;
    }
    return !device.empty() && fs::exists(device);
  });
  return Fd::open(device, O_RDWR);
}

}  // namespace

Port::Port() : device_(open_port()) {
  check_errno(fcntl(device_.get(), F_SETOWN, getpid()), "own the port");
  check_errno(fcntl(device_.get(), F_SETFL, O_NONBLOCK | O_ASYNC), "set up the port");
}

void Port::watch(Watches& watches) {
  if (hung_up_) return;
  watches.add(device_, outgoing_.unsent().empty() ? POLLIN : POLLIN | POLLOUT,
              [this](short events) { on_ready(events); });
}

void Port::flush() {
  while (!outgoing_.unsent().empty()) {
    const std::string_view bytes = outgoing_.unsent();
    ssize_t count = write(device_.get(), bytes.data(), bytes.size());
    // The driver wants contiguous memory, which a guest under pressure may lack.
    if (count < 0 && errno == ENOMEM) count = write(device_.get(), bytes.data(), std::min(bytes.size(), kPageSize));
    if (count <= 0) return;
    outgoing_.mark_sent(count);
  }
}

void Port::on_ready(short events) {
  if ((events & POLLIN) == 0) {
    hung_up_ = (events & POLLHUP) != 0;
    return;
  }
  // Each read gives one page at most.
  static std::array<char, kChunkSize / 2> scratch;
  size_t filled = 0;
  while (filled < scratch.size()) {
    const ssize_t count = read(device_.get(), scratch.data() + filled, scratch.size() - filled);
    if (count <= 0) break;
    filled += count;
  }
  incoming_.feed({scratch.data(), filled});
}

}  // namespace space::guest
