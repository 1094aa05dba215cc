#include "support/http/proxy.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>

#include "support/base/text.hpp"

namespace space::http {
namespace {

// Loopback, and where a cloud machine asks for its own credentials.
constexpr std::string_view kNeverProxied =
    "localhost,127.0.0.0/8,[::1],169.254.169.254,169.254.170.2,169.254.170.23,[fd00:ec2::254],[fd00:ec2::23],";

// Whether `host` is an IPv4 address in a range such as "10.0.0.0/8".
bool in_range(const std::string& host, std::string_view range) {
  const auto parts = split(range, '/');
  const int64_t bits = parts.size() == 2 ? parse_integer(parts[1]).value_or(0) : 0;
  in_addr address{};
  in_addr base{};
  return bits > 0 && bits <= 32 && inet_pton(AF_INET, host.c_str(), &address) == 1 &&
         inet_pton(AF_INET, std::string(parts[0]).c_str(), &base) == 1 &&
         (ntohl(address.s_addr ^ base.s_addr) >> (32 - bits)) == 0;
}

bool covers(std::string_view entry, const std::string& host, int port) {
  if (entry == "*" || in_range(host, entry)) return true;
  if (const std::string suffix = fmt::format(":{}", port); entry.ends_with(suffix)) entry.remove_suffix(suffix.size());
  entry.remove_prefix(std::min(entry.find_first_not_of("*."), entry.size()));
  return !entry.empty() && (host == entry || host.ends_with(fmt::format(".{}", entry)));
}

}  // namespace

std::optional<std::string> proxy_for(std::string_view scheme, std::string_view host, int port,
                                     const std::function<const char*(const char*)>& environment) {
  const auto either = [&](const char* lower, const char* upper) -> std::string {
    const char* value = environment(lower) != nullptr ? environment(lower) : environment(upper);
    return value != nullptr ? value : "";
  };
  const std::string proxy =
      scheme == "https" ? either("https_proxy", "HTTPS_PROXY") : either("http_proxy", "HTTP_PROXY");
  if (proxy.empty()) return std::nullopt;
  const std::string name = to_lower(host);
  const std::string exempt = std::string(kNeverProxied) + to_lower(either("no_proxy", "NO_PROXY"));
  for (const std::string_view entry : split(exempt, ',')) {
    if (covers(trim(entry), name, port)) return std::nullopt;
  }
  return proxy.find("://") == std::string::npos ? "http://" + proxy : proxy;
}

}  // namespace space::http
