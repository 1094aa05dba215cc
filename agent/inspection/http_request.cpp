#include "agent/inspection/http_request.hpp"

#include <fmt/core.h>

#include <optional>

#include "support/base/text.hpp"
#include "support/policy/policy.hpp"

namespace space::inspection {
namespace {

bool is_number(std::string_view text) { return !text.starts_with('-') && parse_integer(text); }

bool has_body(const HttpHead& request) {
  const auto lengths = request.values("content-length");
  return lengths.empty() ? !request.values("transfer-encoding").empty() : parse_integer(lengths[0]) != 0;
}

std::optional<std::string_view> fault_in_framing(const HttpHead& request) {
  const auto lengths = request.values("content-length");
  const auto codings = request.values("transfer-encoding");
  if (lengths.size() + codings.size() > 1) return "the request gives the length of its body more than once";
  if (!lengths.empty() && !is_number(lengths[0])) return "Content-Length is not a number";
  if (!codings.empty() && (to_lower(codings[0]) != "chunked" || request.minor_version == 0)) {
    return "the only Transfer-Encoding is chunked, in HTTP/1.1";
  }
  // A proxy before the server would remove the fields that Connection names.
  for (const std::string_view name : {"host", "content-length", "transfer-encoding"}) {
    if (request.lists("connection", name)) return "Connection names a header that the server must see";
  }
  return std::nullopt;
}

}  // namespace

bool upgrades_to_websocket(const HttpHead& head) {
  const auto protocols = head.values("upgrade");
  return protocols.size() == 1 && to_lower(protocols[0]) == "websocket";
}

std::variant<std::string, HttpRefusal> vet_request(HttpHead& request, uint16_t port) {
  if (to_lower(request.method) == "connect") return HttpRefusal{403, "CONNECT is refused: connect without a proxy"};
  if (!request.target.starts_with('/') && (request.target != "*" || request.method != "OPTIONS")) {
    return HttpRefusal{403, "the request line must hold a path, not a full URL: connect without a proxy"};
  }
  if (const auto fault = fault_in_framing(request)) return HttpRefusal{400, std::string(*fault)};

  const auto hosts = request.values("host");
  if (hosts.size() != 1) return HttpRefusal{400, "a request needs exactly one Host header"};
  const size_t colon = hosts[0].find(':');
  const auto host = policy::canonical_host(hosts[0].substr(0, colon));
  if (!host) {
    return HttpRefusal{403, fmt::format("\"{}\" is not a host name, and policies allow only names",
                                        printable(hosts[0].substr(0, 100)))};
  }
  const std::string port_part = colon == std::string_view::npos ? "" : fmt::format(":{}", port);
  if (!port_part.empty() && hosts[0].substr(colon) != port_part) {
    return HttpRefusal{403, fmt::format("the Host header for {} names another port than {}", *host, port)};
  }
  request.remove("host");
  request.fields.insert(request.fields.begin(), {"Host", *host + port_part});

  // After a switch to HTTP/2 or TLS, requests would pass unread. Clients that offer one go on without it.
  if (!upgrades_to_websocket(request)) {
    request.remove("upgrade");
    request.remove("http2-settings");
  }
  // Some servers do not read the body of these, and would take it for the next request.
  if ((request.method == "GET" || request.method == "HEAD") && has_body(request)) {
    request.remove("connection");
    request.fields.push_back({"Connection", "close"});
  }
  return *host;
}

}  // namespace space::inspection
