#include "guest/daemon/serial_port.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "guest/daemon/boot.hpp"
#include "guest/protocol/machine.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/text.hpp"

namespace space::guest {
namespace {

Fd open_device() {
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

SerialPort::SerialPort() : device_(open_device()) {
  check_errno(fcntl(device_.get(), F_SETOWN, getpid()), "own the port");
  check_errno(fcntl(device_.get(), F_SETFL, O_NONBLOCK | O_ASYNC), "set up the port");
}

void SerialPort::watch(Watches& watches) {
  if (hung_up_) return;
  watches.add(device_, wanted_events(), [this](short events) {
    if ((events & POLLIN) != 0) {
      receive_from(device_);
    } else {
      hung_up_ = (events & POLLHUP) != 0;
    }
  });
}

}  // namespace space::guest
