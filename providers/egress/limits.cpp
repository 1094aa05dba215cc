#include "providers/egress/limits.hpp"

#include "providers/sdk/types.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/policy/ceilings.hpp"

namespace space::providers {
namespace {

constexpr Bytes kLeastBandwidth(1 << 10);
constexpr Bytes kMostBandwidth(policy::kMostBandwidth);

Bytes parse_bandwidth(std::string_view text) {
  const auto refusal = [&](std::string_view cause) {
    return Error("bad_bandwidth", in_quotes(text) + ' ' + std::string(cause),
                 "write bytes a second, from 1KiB/s to 4GiB/s, such as 10MiB/s");
  };
  const std::string_view size = trim(text.substr(0, text.find('/')));
  if (size.ends_with('b') || size.ends_with("bit") || size.ends_with("bps")) throw refusal("reads as bits");
  if (text.find('/') != std::string_view::npos && trim(text.substr(text.find('/') + 1)) != "s") {
    throw refusal("is not for one second");
  }
  Bytes bytes;
  try {
    bytes = Bytes::parse(size);
  } catch (const Error&) {
    throw refusal("is not a bandwidth");
  }
  if (bytes < kLeastBandwidth || bytes > kMostBandwidth) throw refusal("is out of range");
  return bytes;
}

std::string canonical_rate(std::string_view text) {
  const policy::Rate rate = policy::Rate::parse(text);
  if (policy::kHighestRate.is_below(rate)) {
    throw Error("bad_rate", in_quotes(text) + " is above the gateway's own limit, which a policy can only lower",
                "write at most " + policy::kHighestRate.text());
  }
  return rate.text();
}

}  // namespace

Type egress_limits() {
  const auto bandwidth = [](std::string_view text) { return parse_bandwidth(text).text() + "/s"; };
  return types::record({{{.name = "connections",
                          .type = types::integer(1, policy::kMostConnections),
                          .doc = "How many may be open at once."},
                         {.name = "rate",
                          .type = types::parsed("rate", canonical_rate),
                          .doc = "How many requests, and connections whose requests are not seen, such as `600/min`."},
                         {.name = "bandwidth",
                          .type = types::parsed("bytes a second", bandwidth),
                          .doc = "How fast each way, such as `10MiB/s`."}}});
}

policy::Limits limits_in(const Json& canonical) {
  policy::Limits limits{.connections = from_json<std::optional<int64_t>>(canonical["connections"])};
  if (const Json* rate = canonical.find("rate")) limits.rate = policy::Rate::parse(rate->as_string());
  if (const Json* bandwidth = canonical.find("bandwidth")) {
    limits.bandwidth = static_cast<int64_t>(parse_bandwidth(bandwidth->as_string()).count());
  }
  return limits;
}

Json canonical_limits(const policy::Limits& limits) {
  Json canonical = Json::object();
  if (limits.connections) canonical.set("connections", *limits.connections);
  if (limits.rate) canonical.set("rate", limits.rate->text());
  if (limits.bandwidth) canonical.set("bandwidth", Bytes(*limits.bandwidth).text() + "/s");
  return canonical;
}

}  // namespace space::providers
