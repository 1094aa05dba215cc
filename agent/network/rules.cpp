#include "agent/network/rules.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <libmnl/libmnl.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <nftables/libnftables.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "agent/network/namespace.hpp"
#include "agent/network/networks.hpp"
#include "guest/protocol/machine.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/base/undo.hpp"

namespace space::agent {
namespace {

constexpr size_t kMaxDifferences = 20;

// With no listener, tproxy does not match, and the kernel refuses the connection as it does any to a closed port.
constexpr std::string_view kRules = R"(
flush ruleset
table netdev space {{
  chain source {{
    type filter hook ingress device "{tap}" priority filter; policy drop;
    ether saddr != {mac} drop
    ether type ip ip saddr {guest} ip frag-off & 0x3fff == 0 accept
    ether type arp arp operation request arp saddr ether {mac} arp saddr ip {guest} arp daddr ip {gateway} accept
  }}
}}
table inet space {{
  chain prerouting {{
    type filter hook prerouting priority mangle; policy drop;
    iifname "{tap}" ip saddr {guest} meta l4proto tcp tproxy ip to :{stream_port} accept
    iifname "{tap}" ip saddr {guest} accept
  }}
  chain input {{
    type filter hook input priority filter; policy drop;
    meta l4proto tcp accept
    udp dport {dns_port} accept
    reject
  }}
  chain forward {{
    type filter hook forward priority filter; policy drop;
  }}
  chain output {{
    type filter hook output priority filter; policy drop;
    oifname "{tap}" ip daddr {guest} accept
  }}
}}
)";

// Runs commands in the calling thread's namespace, and returns what they print.
std::string run_nftables(const std::string& commands) {
  // libnftables ends the process if it cannot open such a socket, so we try first.
  auto trial = std::make_unique<Netlink>(NETLINK_NETFILTER);
  static std::mutex library;  // its parser and printer use globals
  const std::scoped_lock lock(library);
  nft_ctx* context = nft_ctx_new(NFT_CTX_DEFAULT);
  // Closing these sockets waits until the kernel has retired recent transactions, which takes tens of milliseconds.
  const Undo close_later([&] { std::thread([context, trial = std::move(trial)] { nft_ctx_free(context); }).detach(); });
  nft_ctx_buffer_output(context);
  nft_ctx_buffer_error(context);
  if (nft_run_cmd_from_buffer(context, commands.c_str()) != 0) {
    throw Error("nftables", "nftables failed: " + printable(trim(nft_ctx_get_error_buffer(context))),
                "the node's kernel needs nf_tables with the netdev and inet families, nft_tproxy and nft_reject_inet");
  }
  return nft_ctx_get_output_buffer(context);
}

std::string list_rules(int netns) {
  std::string listing;
  inside_namespace(netns, [&] { listing = run_nftables("list ruleset"); });
  return listing;
}

// How this machine's library prints our rules.
const std::string& sound_listing() {
  static const std::string listing = [] {
    const Link sample = Link::create();
    return list_rules(sample.netns.get());
  }();
  return listing;
}

void add_lines_only_in(std::string_view listing, std::string_view other, std::string_view mark,
                       std::vector<std::string>& lines) {
  std::vector<std::string_view> unmatched = split(other, '\n');
  for (const std::string_view line : split(listing, '\n')) {
    if (const auto twin = std::ranges::find(unmatched, line); twin != unmatched.end()) {
      unmatched.erase(twin);
    } else if (!trim(line).empty() && trim(line) != "}") {
      lines.push_back(fmt::format("{} {}", mark, printable(trim(line))));
    }
  }
}

}  // namespace

void load_rules() {
  run_nftables(fmt::format(kRules, fmt::arg("tap", kTapName), fmt::arg("mac", guest::kMacAddress),
                           fmt::arg("guest", guest::kAddress), fmt::arg("gateway", guest::kGatewayAddress),
                           fmt::arg("stream_port", kStreamPort), fmt::arg("dns_port", kDnsPort)));
}

RuleWatch::RuleWatch(int netns) : netns_(netns) {
  inside_namespace(netns, [this] { netlink_.emplace(NETLINK_NETFILTER); });
}

// The kernel counts the transactions of each namespace, so the rules need reading only after the count has moved.
uint32_t RuleWatch::generation() {
  nlmsghdr* request = netlink_->begin((NFNL_SUBSYS_NFTABLES << 8) | NFT_MSG_GETGEN);
  mnl_nlmsg_put_extra_header(request, sizeof(nfgenmsg));
  uint32_t count = 0;
  netlink_->send("ask nftables for changes", [&](const nlmsghdr* reply) {
    const mnl_attr_cb_t read = [](const nlattr* attribute, void* result) {
      if (mnl_attr_get_type(attribute) == NFTA_GEN_ID)
        *static_cast<uint32_t*>(result) = ntohl(mnl_attr_get_u32(attribute));
      return MNL_CB_OK;
    };
    mnl_attr_parse(reply, sizeof(nfgenmsg), read, &count);
  });
  return count;
}

std::string RuleWatch::differences() {
  const uint32_t current = generation();
  if (current == sound_generation_) return {};
  const std::string listing = list_rules(netns_);
  if (listing == sound_listing()) {
    sound_generation_ = current;
    return {};
  }
  if (trim(listing).empty()) return "all rules were flushed";
  std::vector<std::string> lines;
  add_lines_only_in(sound_listing(), listing, "-", lines);
  add_lines_only_in(listing, sound_listing(), "+", lines);
  if (lines.size() > kMaxDifferences) {
    const size_t more = lines.size() - kMaxDifferences;
    lines.resize(kMaxDifferences);
    lines.push_back(fmt::format("and {} more", more));
  }
  return lines.empty() ? "the rules are in another order" : join(lines, "\n");
}

void RuleWatch::mend() {
  if (!differences().empty()) inside_namespace(netns_, load_rules);
}

}  // namespace space::agent
