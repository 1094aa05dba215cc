#include <arpa/inet.h>
#include <fcntl.h>
#include <libmnl/libmnl.h>
#include <linux/if_tun.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <netinet/ether.h>
#include <sys/ioctl.h>

#include "agent/network/namespace.hpp"
#include "agent/network/netlink.hpp"
#include "agent/network/networks.hpp"
#include "agent/network/rules.hpp"
#include "guest/protocol/machine.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"

namespace space::agent {
namespace {

constexpr int kLoopbackIndex = 1;

template <typename Header>
Header& put_header(nlmsghdr* request) {
  return *static_cast<Header*>(mnl_nlmsg_put_extra_header(request, sizeof(Header)));
}

void put_mac(nlmsghdr* request, uint16_t attribute, std::string_view text) {
  ether_addr mac{};
  ether_aton_r(std::string(text).c_str(), &mac);
  mnl_attr_put(request, attribute, sizeof mac, &mac);
}

void put_address(nlmsghdr* request, uint16_t attribute, std::string_view text) {
  mnl_attr_put_u32(request, attribute, inet_addr(std::string(text).c_str()));
}

void configure_kernel() {
  const fs::path settings = "/proc/sys/net";
  if (fs::exists(settings / "ipv6")) write_file(settings / "ipv6/conf/default/disable_ipv6", "1");
  // Every address is local here, so an answer to a ping would be a lie.
  write_file(settings / "ipv4/icmp_echo_ignore_all", "1");
  // Refusals are otherwise limited to one a second, and the clients that get none hang.
  write_file(settings / "ipv4/icmp_ratemask", "0");
}

Fd open_tap() {
  Fd tap = Fd::open("/dev/net/tun", O_RDWR);
  ifreq request{};
  kTapName.copy(request.ifr_name, kTapName.size());
  request.ifr_flags = IFF_TAP | IFF_NO_PI | IFF_VNET_HDR;
  check_errno(ioctl(tap.get(), TUNSETIFF, &request), "make a tap");
  return tap;
}

void bring_up(Netlink& netlink, int index, std::string_view mac = {}) {
  nlmsghdr* request = netlink.begin(RTM_NEWLINK);
  put_header<ifinfomsg>(request) = {.ifi_index = index, .ifi_flags = IFF_UP, .ifi_change = IFF_UP};
  if (!mac.empty()) put_mac(request, IFLA_ADDRESS, mac);
  netlink.send("bring up a VM's network");
}

void add_gateway_address(Netlink& netlink, int tap) {
  nlmsghdr* request = netlink.begin(RTM_NEWADDR, NLM_F_CREATE);
  put_header<ifaddrmsg>(request) = {
      .ifa_family = AF_INET, .ifa_prefixlen = guest::kPrefixLength, .ifa_index = static_cast<uint32_t>(tap)};
  put_address(request, IFA_LOCAL, guest::kGatewayAddress);
  netlink.send("give a tap its address");
}

void pin_guest_mac(Netlink& netlink, int tap) {
  nlmsghdr* request = netlink.begin(RTM_NEWNEIGH, NLM_F_CREATE);
  put_header<ndmsg>(request) = {.ndm_family = AF_INET, .ndm_ifindex = tap, .ndm_state = NUD_PERMANENT};
  put_address(request, NDA_DST, guest::kAddress);
  put_mac(request, NDA_LLADDR, guest::kMacAddress);
  netlink.send("pin a guest's MAC address");
}

// Every address but the guest's ends in this namespace. So nothing can be forwarded, and the listeners get traffic
// for any address with no NAT, whose table of connections all guests would share with the host.
void make_all_addresses_local(Netlink& netlink) {
  nlmsghdr* request = netlink.begin(RTM_NEWROUTE, NLM_F_CREATE);
  put_header<rtmsg>(request) = {.rtm_family = AF_INET,
                                .rtm_table = RT_TABLE_MAIN,
                                .rtm_protocol = RTPROT_STATIC,
                                .rtm_scope = RT_SCOPE_HOST,
                                .rtm_type = RTN_LOCAL};
  mnl_attr_put_u32(request, RTA_OIF, kLoopbackIndex);
  netlink.send("route a VM's traffic");
}

}  // namespace

Link Link::create() {
  Link link;
  link.netns = inside_new_namespace([&] {
    configure_kernel();
    link.tap = open_tap();
    const int tap = static_cast<int>(if_nametoindex(std::string(kTapName).c_str()));
    Netlink netlink(NETLINK_ROUTE);
    bring_up(netlink, kLoopbackIndex);
    bring_up(netlink, tap, guest::kGatewayMacAddress);
    add_gateway_address(netlink, tap);
    pin_guest_mac(netlink, tap);
    make_all_addresses_local(netlink);
    load_rules();
  });
  return link;
}

}  // namespace space::agent
