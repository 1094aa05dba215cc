#include "guest/daemon/network.hpp"

#include <arpa/inet.h>
#include <net/if.h>
#include <net/route.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <cstring>
#include <string>

#include "guest/daemon/console.hpp"
#include "guest/protocol/machine.hpp"
#include "support/base/error.hpp"
#include "support/base/fd.hpp"
#include "support/base/files.hpp"

namespace space::guest {
namespace {

sockaddr socket_address(in_addr_t address) {
  const sockaddr_in specific{.sin_family = AF_INET, .sin_addr = {address}};
  sockaddr generic{};
  std::memcpy(&generic, &specific, sizeof specific);
  return generic;
}

sockaddr socket_address(std::string_view text) { return socket_address(inet_addr(std::string(text).c_str())); }

ifreq request_for(std::string_view interface) {
  ifreq request{};
  interface.copy(request.ifr_name, IFNAMSIZ - 1);
  return request;
}

void bring_up(const Fd& control, std::string_view interface) {
  ifreq request = request_for(interface);
  check_errno(ioctl(control.get(), SIOCGIFFLAGS, &request), "read a network interface's flags");
  request.ifr_flags |= IFF_UP;
  check_errno(ioctl(control.get(), SIOCSIFFLAGS, &request), "bring a network interface up");
}

void set_up_nic(const Fd& control) {
  write_file("/proc/sys/net/ipv6/conf/eth0/disable_ipv6", "1");
  ifreq request = request_for("eth0");
  request.ifr_addr = socket_address(kAddress);
  check_errno(ioctl(control.get(), SIOCSIFADDR, &request), "set the address of eth0");
  request.ifr_netmask = socket_address(htonl(~0U << (32 - kPrefixLength)));
  check_errno(ioctl(control.get(), SIOCSIFNETMASK, &request), "set the netmask of eth0");
  bring_up(control, "eth0");

  rtentry route{};
  route.rt_dst = route.rt_genmask = socket_address(INADDR_ANY);
  route.rt_gateway = socket_address(kGatewayAddress);
  route.rt_flags = RTF_UP | RTF_GATEWAY;
  check_errno(ioctl(control.get(), SIOCADDRT, &route), "add the default route");
}

void write_resolver_file() {
  const fs::path path = "/etc/resolv.conf";
  const std::string wanted = "nameserver " + std::string(kGatewayAddress) + "\n";
  if (fs::is_regular_file(fs::symlink_status(path)) && fs::file_size(path) == wanted.size() &&
      read_file(path) == wanted) {
    return;
  }
  replace_file(path, wanted, 0644);
}

}  // namespace

void set_up_network() {
  const Fd control(check_errno(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "open a socket"));
  bring_up(control, "lo");
  if (if_nametoindex("eth0") != 0) set_up_nic(control);
  try_to(write_resolver_file);
}

}  // namespace space::guest
