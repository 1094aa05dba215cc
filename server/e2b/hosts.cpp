#include "server/e2b/hosts.hpp"

#include <algorithm>
#include <vector>

#include "support/base/text.hpp"

namespace space::server::e2b {
namespace {

constexpr size_t kLongestLabel = 63;
constexpr size_t kLongestDomain = 253 - kLongestLabel - 1;

bool is_label(std::string_view label) {
  return !label.empty() && label.size() <= kLongestLabel && !label.starts_with('-') && !label.ends_with('-') &&
         label.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string_view::npos;
}

// One spelling only, so that a port has one origin.
std::optional<uint16_t> parse_port(std::string_view text) {
  const int64_t port = parse_integer(text).value_or(0);
  if (port < 1 || port > UINT16_MAX || std::to_string(port) != text) return std::nullopt;
  return port;
}

}  // namespace

std::string_view name_of_domain(std::string_view domain) { return domain.substr(0, domain.find(':')); }

uint16_t port_of_domain(std::string_view domain) {
  constexpr uint16_t kHttps = 443;
  return parse_port(domain.substr(domain.find(':') + 1)).value_or(kHttps);
}

bool is_domain(std::string_view domain) {
  const std::string_view name = name_of_domain(domain);
  const std::vector<std::string_view> labels = split(name, '.');
  return name.size() <= kLongestDomain && labels.size() >= 2 && std::ranges::all_of(labels, is_label) &&
         !parse_integer(labels.back()) && (name == domain || parse_port(domain.substr(name.size() + 1)));
}

std::optional<SandboxPort> parse_host(std::string_view host, std::string_view domain) {
  const std::string name = to_lower(name_of_domain(host));
  const size_t dot = name.find('.');
  if (dot == std::string::npos || name.substr(dot + 1) != name_of_domain(domain)) return std::nullopt;
  const std::string label = name.substr(0, dot);
  const size_t dash = label.find('-');
  const std::optional<uint16_t> port = parse_port(label.substr(0, dash));
  if (!is_label(label) || dash == std::string::npos || !port) return std::nullopt;
  return SandboxPort{.sandbox_id = label.substr(dash + 1), .port = *port};
}

std::string masked_host(std::string mask, uint16_t port) {
  constexpr std::string_view kPort = "${PORT}";
  for (size_t at = 0; (at = mask.find(kPort, at)) != std::string::npos;) {
    mask.replace(at, kPort.size(), std::to_string(port));
  }
  return mask;
}

}  // namespace space::server::e2b
