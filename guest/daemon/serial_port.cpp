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

SerialPort::SerialPort() : device_(open_device(), [this](uint32_t events) { on_ready(events); }) {
  check_errno(fcntl(device_.fd().get(), F_SETOWN, getpid()), "own the port");
  check_errno(fcntl(device_.fd().get(), F_SETFL, O_NONBLOCK | O_ASYNC), "set up the port");
}

void SerialPort::on_ready(uint32_t events) {
  if ((events & EPOLLIN) != 0) {
    receive_from(device_.fd());
  } else {
    hung_up_ = (events & EPOLLHUP) != 0;
  }
}

}  // namespace space::guest
