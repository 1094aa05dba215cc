#include "agent/network/rules.hpp"

#include <arpa/inet.h>
#include <net/if.h>
#include <netinet/ether.h>
#include <netinet/ip.h>
#include <netinet/udp.h>
// These must follow the C library's.
#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>

#include <cstddef>
#include <memory>
#include <thread>

#include "agent/network/netlink.hpp"
#include "agent/network/rule_batch.hpp"
#include "guest/protocol/machine.hpp"
#include "support/base/error.hpp"
#include "support/base/undo.hpp"
#include "support/policy/policy.hpp"

// tests/e2e/egress/rules.nft has the same rules in nft's language, and a test holds the two together.
namespace space::agent {
namespace {

using nft::field_is;
using nft::meta_is;
using nft::Step;

constexpr uint32_t kLink = NFT_PAYLOAD_LL_HEADER;
constexpr uint32_t kNetwork = NFT_PAYLOAD_NETWORK_HEADER;
constexpr uint32_t kTransport = NFT_PAYLOAD_TRANSPORT_HEADER;
constexpr int32_t kManglePriority = -150;

template <typename Value>
std::string bytes_of(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string wire_order(uint16_t number) { return bytes_of<uint16_t>(htons(number)); }

std::string address(std::string_view text) { return bytes_of(inet_addr(std::string(text).c_str())); }

std::string guest_mac() {
  ether_addr mac{};
  ether_aton_r(std::string(guest::kMacAddress).c_str(), &mac);
  return bytes_of(mac);
}

Step from_guest() { return field_is(kNetwork, offsetof(iphdr, saddr), address(guest::kAddress)); }

// Lets in only the guest's own unfragmented IPv4, and its question for the gateway's MAC address.
nft::Table frame_rules() {
  const Step ethernet = meta_is(NFT_META_IIFTYPE, bytes_of<uint16_t>(ARPHRD_ETHER));
  const Step other_mac = nft::field_is_not(kLink, offsetof(ether_header, ether_shost), guest_mac());
  const Step ipv4 = field_is(kLink, offsetof(ether_header, ether_type), wire_order(ETHERTYPE_IP));
  const Step whole = nft::bits_are_clear(kNetwork, offsetof(iphdr, frag_off), wire_order(IP_MF | IP_OFFMASK));
  const Step arp = field_is(kLink, offsetof(ether_header, ether_type), wire_order(ETHERTYPE_ARP));
  const Step guest_asks =
      field_is(kNetwork, offsetof(arphdr, ar_op), wire_order(ARPOP_REQUEST) + guest_mac() + address(guest::kAddress));
  const Step for_gateway = field_is(kNetwork, offsetof(ether_arp, arp_tpa), address(guest::kGatewayAddress));
  const Step accept = nft::verdict(NF_ACCEPT);
  return {.family = NFPROTO_NETDEV,
          .name = "space",
          .chains = {{.name = "source",
                      .hook = NF_NETDEV_INGRESS,
                      .device = std::string(kTapName),
                      .rules = {{ethernet, other_mac, nft::verdict(NF_DROP)},
                                {ethernet, ipv4, from_guest(), whole, accept},
                                {ethernet, arp, guest_asks, for_gateway, accept}}}}};
}

// With no listener, tproxy does not match, and the kernel refuses the connection as it does any to a closed port.
nft::Table packet_rules() {
  std::string tap(kTapName);
  tap.resize(IFNAMSIZ);
  const Step from_tap = meta_is(NFT_META_IIFNAME, tap);
  const Step to_tap = meta_is(NFT_META_OIFNAME, tap);
  const Step ipv4 = meta_is(NFT_META_NFPROTO, bytes_of<uint8_t>(NFPROTO_IPV4));
  const Step tcp = meta_is(NFT_META_L4PROTO, bytes_of<uint8_t>(IPPROTO_TCP));
  const Step udp = meta_is(NFT_META_L4PROTO, bytes_of<uint8_t>(IPPROTO_UDP));
  const Step to_dns = field_is(kTransport, offsetof(udphdr, dest), wire_order(policy::kDnsPort));
  const Step to_guest = field_is(kNetwork, offsetof(iphdr, daddr), address(guest::kAddress));
  const Step accept = nft::verdict(NF_ACCEPT);
  return {
      .family = NFPROTO_INET,
      .name = "space",
      .chains = {
          {.name = "prerouting",
           .hook = NF_INET_PRE_ROUTING,
           .priority = kManglePriority,
           .rules = {{from_tap, ipv4, from_guest(), tcp, nft::tproxy_to(wire_order(kStreamPort)), accept},
                     {from_tap, ipv4, from_guest(), accept}}},
          {.name = "input", .hook = NF_INET_LOCAL_IN, .rules = {{tcp, accept}, {udp, to_dns, accept}, {nft::reject()}}},
          {.name = "forward", .hook = NF_INET_FORWARD},
          {.name = "output", .hook = NF_INET_LOCAL_OUT, .rules = {{to_tap, ipv4, to_guest, accept}}}}};
}

}  // namespace

void load_rules() {
  static const std::string batch = nft::batch_replacing_all({frame_rules(), packet_rules()});
  try {
    auto netlink = std::make_unique<Netlink>(NETLINK_NETFILTER);
    // Closing it waits until the kernel has retired the transaction, which takes tens of milliseconds.
    const Undo close_later([&] { std::thread([closing = std::move(netlink)] {}).detach(); });
    netlink->send_batch("load a VM's nftables rules", batch);
  } catch (const Error& error) {
    throw Error("nftables", error.cause(),
                "the node's kernel needs nf_tables with the netdev and inet families, nft_tproxy and nft_reject_inet");
  }
}

}  // namespace space::agent
