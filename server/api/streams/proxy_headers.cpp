#include "server/api/streams/proxy_headers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <span>
#include <vector>

#include "server/runtime/paths.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::server {
namespace {

using Names = std::span<const std::string_view>;

// In these lists, a name that ends in a dash stands for all that start with it.
constexpr auto kHopByHop = std::to_array<std::string_view>(
    {"connection", "content-length", "keep-alive", "proxy-", "te", "trailer", "transfer-encoding", "upgrade"});

// What a gateway in front of the server says of the caller, and the token of a port's host name.
constexpr auto kKeptFromGuest = std::to_array<std::string_view>(
    {"host", "expect", "http2-settings", "forwarded", "x-forwarded-", "x-real-ip", "x-original-", "x-auth-request-",
     "x-amzn-oidc-", "x-goog-iap-", "cf-access-", "e2b-traffic-access-token"});
// On the server's origin these hold the caller's credentials, or a link's secret.
constexpr auto kCredentials = std::to_array<std::string_view>({"authorization", "x-access-token", "cookie", "referer"});

// These would steer a gateway in front of the server, or reach the hosts of other sandboxes.
constexpr auto kBeyondOwnHost =
    std::to_array<std::string_view>({"x-accel-", "x-sendfile", "x-envoy-", "clear-site-data", "set-cookie2"});

constexpr auto kKeptFromClient = std::to_array<std::string_view>(
    {// These would change what a browser keeps for the whole origin.
     "set-cookie", "set-cookie2", "set-login", "clear-site-data", "service-worker-allowed", "www-authenticate",
     "strict-transport-security", "public-key-pins", "expect-ct", "alt-svc", "nel", "report-to", "reporting-endpoints",
     "accept-ch", "critical-ch", "origin-agent-cluster", "use-as-dictionary", "sec-session-", "secure-session-",
     "access-control-allow-credentials",
     // These would steer a gateway or a cache in front of the server.
     "x-accel-", "x-sendfile", "x-envoy-", "cdn-cache-control", "surrogate-control", "expires",
     // These are the server's.
     "cache-control", "referrer-policy", "x-request-id"});

// With no allow-same-origin a page has an origin of its own: no storage, cookies or service workers of the server's.
constexpr std::string_view kSandbox =
    "sandbox allow-scripts allow-forms allow-popups allow-modals allow-downloads allow-pointer-lock";

bool is_among(std::string_view name, Names names) {
  return std::ranges::any_of(names, [&](std::string_view listed) {
    return listed.ends_with('-') ? name.starts_with(listed) : name == listed;
  });
}

// The items of a header that is a list, in lower case.
std::set<std::string> items_of(const http::HeaderList& headers, std::string_view wanted) {
  std::set<std::string> items;
  for (const auto& [name, value] : headers) {
    if (to_lower(name) != wanted) continue;
    for (const std::string_view item : split(value, ',')) items.insert(to_lower(trim(item)));
  }
  return items;
}

http::HeaderList end_to_end(const http::HeaderList& headers, Names withheld) {
  const std::set<std::string> of_connection = items_of(headers, "connection");
  http::HeaderList passed;
  for (const auto& header : headers) {
    const std::string lower = to_lower(header.first);
    // CGI and its heirs read both as one name.
    std::string dashed = lower;
    std::ranges::replace(dashed, '_', '-');
    if (is_among(dashed, kHopByHop) || is_among(dashed, withheld) || of_connection.contains(lower)) continue;
    passed.push_back(header);
  }
  return passed;
}

// With the escapes undone that a client or a gateway may undo before it resolves dots.
std::string plain_path(std::string_view path, bool with_slashes) {
  std::string plain;
  for (size_t at = 0; at < path.size(); ++at) {
    const std::string escape = path[at] == '%' ? to_lower(path.substr(at + 1, 2)) : "";
    if (escape == "2e" || (with_slashes && (escape == "2f" || escape == "5c"))) {
      plain += escape == "2e" ? '.' : '/';
      at += 2;
    } else {
      plain += path[at] == '\\' ? '/' : path[at];
    }
  }
  return plain;
}

// An escaped slash can hide a climb from one reader, and feign depth to another.
bool may_climb_out(std::string_view path) {
  return climbs_out(plain_path(path, false)) || climbs_out(plain_path(path, true));
}

std::string_view path_part(std::string_view target) { return target.substr(0, target.find_first_of("?#")); }

// What follows the host, if the URL names the guest's own port.
std::optional<std::string_view> after_own_origin(std::string_view url, uint16_t port) {
  const size_t start = url.find("//") + 2;
  const size_t end = std::min(url.find_first_of("/?#", start), url.size());
  const std::string host = to_lower(url.substr(start, end - start));
  for (const std::string_view own : {"localhost", "127.0.0.1", "0.0.0.0", "[::1]"}) {
    if (host == fmt::format("{}:{}", own, port) || (port == 80 && host == own)) return url.substr(end);
  }
  return std::nullopt;
}

bool sets_cookie_for_domain(const std::pair<std::string, std::string>& header) {
  if (to_lower(header.first) != "set-cookie") return false;
  const std::vector<std::string_view> parts = split(header.second, ';');
  return parts.size() > 1 && std::any_of(parts.begin() + 1, parts.end(), [](std::string_view attribute) {
           return to_lower(trim(attribute.substr(0, attribute.find('=')))) == "domain";
         });
}

}  // namespace

ProxyRoute split_target(std::string_view target, size_t segments) {
  const size_t path_end = std::min(target.find('?'), target.size());
  size_t cut = 0;
  for (size_t passed = 0; passed < segments; ++passed) cut = std::min(target.find('/', cut + 1), path_end);
  if (may_climb_out(target.substr(cut, path_end - cut))) {
    throw Error("bad_path", "the path climbs above the port's root");
  }
  return {.prefix = std::string(target.substr(0, cut)),
          .target = fmt::format("{}{}", cut == path_end ? "/" : "", target.substr(cut))};
}

bool asks_for_websocket(const http::HeaderList& headers) {
  return items_of(headers, "connection").contains("upgrade") && items_of(headers, "upgrade").contains("websocket");
}

http::HeaderList headers_for_guest(const http::HeaderList& sent, const ProxyRoute& route) {
  http::HeaderList headers = end_to_end(sent, kKeptFromGuest);
  if (route.own_host.empty()) {
    if (!items_of(sent, "service-worker").empty()) throw Error("forbidden", "a sandbox may not serve a service worker");
    headers = end_to_end(headers, kCredentials);
    // Servers for development refuse any other name.
    headers.emplace(headers.begin(), "Host", fmt::format("localhost:{}", route.port));
  } else {
    headers.insert(headers.begin(), {{"Host", route.own_host}, {"X-Forwarded-Proto", "https"}});
  }
  if (asks_for_websocket(sent)) {
    headers.insert(headers.end(), {{"Connection", "Upgrade"}, {"Upgrade", "websocket"}});
  } else {
    headers.emplace_back("Connection", "close");
  }
  return headers;
}

http::HeaderList headers_for_client(const http::HeaderList& replied, const ProxyRoute& route) {
  if (!route.own_host.empty()) {
    http::HeaderList headers = end_to_end(replied, kBeyondOwnHost);
    std::erase_if(headers, sets_cookie_for_domain);
    return headers;
  }
  http::HeaderList headers = end_to_end(replied, kKeptFromClient);
  for (auto& [name, value] : headers) {
    if (to_lower(name) != "location") continue;
    if (std::optional<std::string> confined = confine_location(value, route)) {
      value = *std::move(confined);
    } else if (!route.by_link) {
      // A client would follow it with its token, perhaps to another route of this server.
      name = "Guest-Location";
    }
  }
  // A page's own requests come from another origin, and a link needs no more than its URL.
  if (route.by_link && items_of(headers, "access-control-allow-origin").empty()) {
    headers.emplace_back("Access-Control-Allow-Origin", "*");
  }
  headers.emplace_back("Content-Security-Policy", kSandbox);
  headers.emplace_back("Referrer-Policy", "no-referrer");
  headers.emplace_back("Cache-Control", "no-store");
  return headers;
}

std::optional<std::string> confine_location(std::string_view location, const ProxyRoute& route) {
  // Clients drop some of these from a URL, and read others as a slash.
  const auto is_odd = [](unsigned char letter) { return letter < ' ' || letter == '\\' || letter == 0x7f; };
  if (std::ranges::any_of(location, is_odd)) return std::nullopt;

  std::string target;
  const std::string lower = to_lower(location);
  if (lower.starts_with("//") || lower.starts_with("http://") || lower.starts_with("https://")) {
    const std::optional<std::string_view> rest = after_own_origin(location, route.port);
    if (!rest) return std::nullopt;
    target = fmt::format("{}{}", rest->starts_with('/') ? "" : "/", *rest);
  } else if (location.starts_with('/')) {
    target = location;
  } else if (location.find(':') < location.find_first_of("/?#")) {
    return std::nullopt;
  } else {
    const std::string_view base = path_part(route.target);
    const bool same_page = path_part(location).empty();
    target = fmt::format("{}{}", same_page ? base : base.substr(0, base.rfind('/') + 1), location);
  }
  if (may_climb_out(path_part(target))) return std::nullopt;
  return route.prefix + target;
}

}  // namespace space::server
