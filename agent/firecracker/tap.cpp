#include "agent/firecracker/tap.hpp"

#include <fcntl.h>
#include <linux/ethtool.h>
#include <linux/if_tun.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <future>

#include "support/base/error.hpp"
#include "support/base/fd.hpp"

namespace space::agent::firecracker {
namespace {

constexpr std::string_view kDoing = "give a tap to Firecracker";

Fd socket_in(int netns) {
  const auto open_inside = [netns] {
    check_errno(setns(netns, CLONE_NEWNET), kDoing);
    return Fd(check_errno(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), kDoing));
  };
  return std::async(std::launch::async, open_inside).get();
}

// A tap has a carrier for as long as it is open.
bool is_open(const Fd& control, ifreq device) {
  ethtool_value link{.cmd = ETHTOOL_GLINK};
  device.ifr_data = reinterpret_cast<char*>(&link);
  check_errno(ioctl(control.get(), SIOCETHTOOL, &device), kDoing);
  return link.data != 0;
}

}  // namespace

std::string hand_over_tap(int tap, int netns, uid_t user, const Deadline& deadline) {
  ifreq device{};
  check_errno(ioctl(tap, TUNGETIFF, &device), kDoing);
  check_errno(ioctl(tap, TUNSETOWNER, static_cast<unsigned long>(user)), kDoing);
  check_errno(ioctl(tap, TUNSETPERSIST, 1UL), kDoing);
  check_errno(dup3(Fd::open("/dev/null", O_RDONLY).get(), tap, O_CLOEXEC), kDoing);
  // A child that another thread has forked holds a copy until its exec.
  for (const Fd control = socket_in(netns); is_open(control, device); deadline.pause(1ms)) {
    deadline.check("waiting for a tap to be let go");
  }
  return device.ifr_name;
}

}  // namespace space::agent::firecracker
