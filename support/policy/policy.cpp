#include "support/policy/policy.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/policy/address.hpp"

namespace space::policy {
namespace {

constexpr size_t kMaxName = 253;
constexpr size_t kMaxLabel = 63;
constexpr std::string_view kWildcard = "*.";

bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

// An underscore is no part of a host name by the standard, but real hosts have them.
bool is_label(std::string_view label) {
  return !label.empty() && label.size() <= kMaxLabel && !label.starts_with('-') && !label.ends_with('-') &&
         label.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") == std::string_view::npos;
}

// Resolvers and browsers read 127.1, 2130706433 and 0x7f000001 as addresses.
bool ends_in_number(std::string_view name) {
  if (name.ends_with('.')) name.remove_suffix(1);
  const std::string_view last = name.substr(name.rfind('.') + 1);
  if (last.starts_with("0x")) return last.find_first_not_of("0123456789abcdef", 2) == std::string_view::npos;
  return !last.empty() && last.find_first_not_of("0123456789") == std::string_view::npos;
}

std::string quoted(std::string_view text) {
  return fmt::format("\"{}{}\"", printable(text.substr(0, kMaxName)), text.size() > kMaxName ? "..." : "");
}

std::string_view without_brackets(std::string_view text) {
  return text.starts_with('[') && text.ends_with(']') ? text.substr(1, text.size() - 2) : text;
}

[[noreturn]] void refuse_host(std::string_view text) {
  const auto refusal = [&](std::string_view cause, std::string remedy) {
    return Error("bad_host", fmt::format("{} {}", quoted(text), cause), std::move(remedy));
  };
  const std::string lower = to_lower(text);
  if (text.empty()) throw Error("bad_host", "a host is empty", "write a name, such as api.example.com");
  if (has(text, "://")) {
    const std::string_view rest = text.substr(text.find("://") + 3);
    const auto host = canonical_host(rest.substr(0, rest.find_first_of(":/?#")));
    throw refusal("is a URL, not a host", "write the host alone: " + host.value_or("api.example.com"));
  }
  if (text == "*." || text == "**" || text == "*.*") {
    throw refusal("is not a host name", R"(write a domain as "*.example.com", or the whole public internet as "*")");
  }
  const std::string_view before_range = std::string_view(lower).substr(0, lower.find('/'));
  if (IpAddress::parse(without_brackets(before_range)) || ends_in_number(before_range.substr(0, lower.find(':')))) {
    throw refusal("is an address, not a host name",
                  "give the server a name, as in {host: mirror.example.com, upstream: \"192.0.2.7:80\"}, or write a "
                  "rule for addresses, as in {range: 192.0.2.0/24, port: 5432}");
  }
  if (std::ranges::any_of(text, [](char byte) { return static_cast<unsigned char>(byte) >= 0x80; })) {
    throw refusal("is not ASCII", "write an international name in its xn-- form, as DNS carries it");
  }
  if (has(text, "/")) throw refusal("has a path", "write paths apart, as in {host: api.example.com, paths: [/v1/**]}");
  if (has(text, ":")) throw refusal("has a port", "write the port apart, as in {host: api.example.com, port: 8443}");
  if (lower.find('*', text.starts_with(kWildcard) ? 1 : 0) != std::string::npos) {
    throw refusal("has a * that is not its whole first label", "write a wildcard as \"*.example.com\"");
  }
  if (text.starts_with('.')) throw refusal("starts with a dot", "write a wildcard as \"*.example.com\"");
  throw refusal("is not a host name",
                fmt::format("a name has labels of 1 to {} letters, digits, - and _ between dots, with no - at a "
                            "label's ends, and at most {} characters",
                            kMaxLabel, kMaxName));
}

}  // namespace

std::optional<std::string> canonical_host(std::string_view text) {
  if (text.ends_with('.')) text.remove_suffix(1);
  if (text.size() > kMaxName) return std::nullopt;
  std::string name = to_lower(text);
  if (!std::ranges::all_of(split(name, '.'), is_label) || ends_in_number(name)) return std::nullopt;
  return name;
}

HostPattern HostPattern::parse(std::string_view text) {
  const std::string_view prefix = text.starts_with(kWildcard) ? kWildcard : "";
  const auto name = text == "*" ? std::optional<std::string>(text) : canonical_host(text.substr(prefix.size()));
  if (!name) refuse_host(text);
  HostPattern pattern;
  pattern.text_ = std::string(prefix) + *name;
  return pattern;
}

bool HostPattern::matches(std::string_view host) const {
  if (host.empty()) return false;
  if (!text_.starts_with('*')) return host == text_;
  return host.ends_with(std::string_view(text_).substr(1));
}

// A wildcard's text ends as the hosts that it matches do, so it can stand for them.
bool HostPattern::overlaps(const HostPattern& other) const { return matches(other.text_) || other.matches(text_); }

std::vector<std::string> wildcards_over(std::string_view host) {
  std::vector<std::string> wildcards;
  for (size_t dot = host.find('.', host.starts_with(kWildcard) ? kWildcard.size() : 0); dot != std::string_view::npos;
       dot = host.find('.', dot + 1)) {
    wildcards.emplace_back("*").append(host.substr(dot));
  }
  if (host != "*") wildcards.emplace_back("*");
  return wildcards;
}

Upstream Upstream::parse(std::string_view text) {
  const auto refusal = [&](std::string_view cause) {
    return Error("bad_upstream", fmt::format("the upstream {} {}", quoted(text), cause),
                 R"(write a host and a port, such as "mirror.example.com:8080", "192.0.2.7:80" or "[2001:db8::7]:80")");
  };
  if (has(text, "://")) throw refusal("is a URL");
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || text.ends_with(']')) throw refusal("has no port");
  const int64_t port = parse_integer(text.substr(colon + 1)).value_or(0);
  if (port < 1 || port > UINT16_MAX) throw refusal("needs a port from 1 to 65535");

  const std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') != has(host, ":")) throw refusal("needs brackets around an IPv6 address, and nothing else");
  const auto address = IpAddress::parse(without_brackets(host));
  const auto name = address ? address->text() : canonical_host(host);
  if (!name) throw refusal("has neither a host name nor an address");
  return {.host = *name, .port = static_cast<uint16_t>(port)};
}

std::string Upstream::text() const {
  return has(host, ":") ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

std::string parse_upstream(std::string_view text) { return Upstream::parse(text).text(); }

}  // namespace space::policy
