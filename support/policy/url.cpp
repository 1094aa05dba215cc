#include "support/policy/url.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/base/diagnostic.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/policy/policy.hpp"

namespace space::policy {
namespace {

constexpr size_t kLongestUrl = 8192;
constexpr size_t kLongestMethod = 32;
constexpr std::string_view kExample = "write it as in https://api.example.com/v1";

uint16_t usual_port(std::string_view scheme) {
  if (scheme == "tcp") return 0;
  return scheme == "https" ? 443 : 80;
}

[[noreturn]] void refuse(std::string_view url, std::string_view cause, std::string_view remedy = kExample) {
  throw Error("bad_url", fmt::format("the URL {} {}", in_quotes(url), cause), std::string(remedy));
}

void read_authority(std::string_view authority, std::string_view text, Url& url) {
  // The URL stays out of this message, since it may hold a password.
  if (authority.find('@') != std::string_view::npos) {
    throw Error("bad_url", "the URL has a user or a password", "leave out all up to the @");
  }
  if (authority.find('*') != std::string_view::npos) refuse(text, "has a wildcard", "name one host");
  const bool in_brackets = authority.starts_with('[');
  const size_t colon = authority.find(':', in_brackets ? authority.find(']') : 0);
  const std::string_view name = authority.substr(0, colon);
  url.address = IpAddress::parse(in_brackets && name.ends_with(']') ? name.substr(1, name.size() - 2) : name);
  const auto host = url.address ? url.address->text() : canonical_host(name);
  if (!host) refuse(text, "has no host", "write an ASCII name such as api.example.com, or an address");
  url.host = *host;
  const int64_t port =
      colon == std::string_view::npos ? usual_port(url.scheme) : parse_integer(authority.substr(colon + 1)).value_or(0);
  if (port < 1 || port > UINT16_MAX) refuse(text, "needs a port from 1 to 65535");
  url.port = static_cast<uint16_t>(port);
}

}  // namespace

Url Url::parse(std::string_view text) {
  Url url = parse_as_sent(text);
  if (std::ranges::any_of(split(url.path, '/'), [](std::string_view part) { return part == "." || part == ".."; })) {
    refuse(text, "has . or .. in its path", "write the path that they lead to");
  }
  return url;
}

Url Url::parse_as_sent(std::string_view text) {
  if (text.size() > kLongestUrl) refuse(text, fmt::format("is longer than the limit of {} bytes", kLongestUrl));
  const size_t mark = text.find("://");
  Url url{.scheme = to_lower(text.substr(0, mark))};
  if (mark == std::string_view::npos || (url.scheme != "http" && url.scheme != "https" && !url.is_tcp())) {
    refuse(text, "does not start with http://, https:// or tcp://");
  }
  std::string_view rest = text.substr(mark + 3);
  rest = rest.substr(0, rest.find_first_of("?#"));
  const size_t slash = rest.find('/');
  read_authority(rest.substr(0, slash), text, url);
  url.path = slash == std::string_view::npos ? "/" : rest.substr(slash);
  if (std::ranges::any_of(url.path, [](unsigned char byte) { return byte <= ' ' || byte >= 0x7F; })) {
    refuse(text, "has a blank or a character that is not ASCII", "write such bytes as %XX, as in %20");
  }
  if (url.is_tcp()) {
    if (url.path != "/") refuse(text, "has a path, and raw TCP has none", "write it as in tcp://db.example.com:5432");
    url.path.clear();
  }
  return url;
}

std::string Url::text() const {
  return fmt::format("{}://{}{}{}", scheme, address && !address->is_v4() ? '[' + host + ']' : host,
                     port == usual_port(scheme) ? "" : fmt::format(":{}", port), path);
}

bool Url::contains(const Url& other) const {
  if (scheme != other.scheme || host != other.host || port != other.port) return false;
  return other.path == path || other.path.starts_with(path.ends_with('/') ? path : path + '/');
}

std::string parse_method(std::string_view text) {
  std::string method(text);
  for (char& letter : method) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  if (method.empty() || method.size() > kLongestMethod ||
      method.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ-") != std::string::npos) {
    throw Error("bad_method", in_quotes(text) + " is not an HTTP method", "write one such as GET or POST");
  }
  return method;
}

}  // namespace space::policy
