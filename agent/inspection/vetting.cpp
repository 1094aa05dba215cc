#include "agent/inspection/vetting.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "support/base/text.hpp"
#include "support/policy/policy.hpp"

namespace space::inspection {
namespace {

using namespace std::string_view_literals;

constexpr std::array kHopFields{"connection"sv, "keep-alive"sv,     "proxy-connection"sv,   "transfer-encoding"sv,
                                "upgrade"sv,    "http2-settings"sv, "proxy-authorization"sv};
// Servers behind a proxy of their own may take the host from these.
constexpr std::array kHostOverrides{"forwarded"sv, "x-forwarded-host"sv, "x-forwarded-server"sv,
                                    "x-host"sv,    "x-original-host"sv,  "x-http-host-override"sv};
constexpr size_t kMaxMethod = 32;
// Twice what most servers take. A signed URL has a few thousand bytes.
constexpr size_t kMaxTarget = 16 * 1024;
constexpr size_t kMaxConnectionOptions = 16;

constexpr auto kTokenBytes = [] {
  std::array<bool, 256> table{};
  for (const char byte : "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!#$%&'*+-.^_`|~"sv) {
    table[static_cast<unsigned char>(byte)] = true;
  }
  return table;
}();

bool is_well_formed(const HttpField& field) {
  return !field.name.empty() && std::ranges::all_of(field.name, [](unsigned char byte) { return kTokenBytes[byte]; }) &&
         std::ranges::none_of(field.value, [](unsigned char byte) { return byte < ' ' && byte != '\t'; });
}

size_t count(const HttpHead& head, std::string_view name) {
  return std::ranges::count_if(head.fields, [&](const HttpField& field) { return field.is(name); });
}

bool upgrades_to_websocket(const HttpHead& head) {
  return count(head, "upgrade") == 1 && equals_in_any_case(*head.find("upgrade"), "websocket");
}

std::optional<HttpRefusal> fault_in_start_line(const HttpHead& request) {
  // Some servers read "delete" as DELETE, and a rule would not.
  const auto is_capital = [](char byte) { return (byte >= 'A' && byte <= 'Z') || byte == '-' || byte == '_'; };
  if (request.method.empty() || request.method.size() > kMaxMethod ||
      !std::ranges::all_of(request.method, is_capital)) {
    return HttpRefusal{400, fmt::format("a method is at most {} capital letters", kMaxMethod)};
  }
  if (request.target.size() > kMaxTarget) {
    return HttpRefusal{414, fmt::format("the path and query are longer than {} bytes", kMaxTarget)};
  }
  if (request.method == "CONNECT") return HttpRefusal{403, "CONNECT is refused: connect without a proxy"};
  if (!request.target.starts_with('/') && (request.target != "*" || request.method != "OPTIONS")) {
    return HttpRefusal{403, "the request line must hold a path, not a full URL: connect without a proxy"};
  }
  if (std::ranges::any_of(request.target,
                          [](unsigned char byte) { return byte <= ' ' || byte == 0x7F || byte == '#'; })) {
    return HttpRefusal{400, "the path holds a space, a control character or a #"};
  }
  return std::nullopt;
}

std::optional<std::string_view> fault_in_fields(const HttpHead& request, bool http2) {
  if (!std::ranges::all_of(request.fields, is_well_formed)) return "a header holds a character that it may not";
  const size_t lengths = count(request, "content-length");
  const size_t codings = count(request, "transfer-encoding");
  if (lengths + codings > 1) return "the request gives the length of its body more than once";
  if (lengths == 1 && !request.content_length()) return "Content-Length is not a number";
  if (lengths == 1 && !request.has_body && request.content_length() != 0) return "Content-Length is not the body's";
  if (codings == 1 &&
      (http2 || request.minor_version == 0 || !equals_in_any_case(*request.find("transfer-encoding"), "chunked"))) {
    return "the only Transfer-Encoding is chunked, in HTTP/1.1";
  }
  if (count(request, "content-type") > 1) return "the request has more than one Content-Type";
  for (const std::string_view name : {"host", "content-length", "transfer-encoding"}) {
    if (request.lists("connection", name)) return "Connection names a header that the server must see";
  }
  return std::nullopt;
}

// Moves Host to the front, in its canonical spelling.
std::optional<HttpRefusal> settle_host(HttpHead& request, const Arrival& arrival, std::string& host) {
  if (count(request, "host") != 1) return HttpRefusal{400, "a request needs exactly one Host header"};
  const auto field = std::ranges::find_if(request.fields, [](const HttpField& each) { return each.is("host"); });
  const std::string_view given = field->value;
  const size_t colon = given.find(':');
  auto name = policy::canonical_host(given.substr(0, colon));
  if (!name) {
    return HttpRefusal{
        403, fmt::format("\"{}\" is not a host name, and policies allow only names", printable(given.substr(0, 100)))};
  }
  host = std::move(*name);
  const std::string port_part = colon == std::string_view::npos ? "" : fmt::format(":{}", arrival.port);
  if (!port_part.empty() && given.substr(colon) != port_part) {
    return HttpRefusal{403, fmt::format("the Host header for {} names another port than {}", host, arrival.port)};
  }
  if (arrival.tls && arrival.server_name != host && policy::canonical_host(arrival.server_name) != host) {
    return HttpRefusal{403, fmt::format("the request is for {}, but its TLS connection is for \"{}\"", host,
                                        printable(arrival.server_name.substr(0, 100)))};
  }
  field->name = "Host";
  field->value.assign(host).append(port_part);
  std::rotate(request.fields.begin(), field, field + 1);
  return std::nullopt;
}

// False if Connection lists more than any honest peer would.
bool remove_hop_fields(HttpHead& head, bool websocket) {
  std::vector<std::string> named;
  for (const HttpField& field : head.fields) {
    if (!field.is("connection") || equals_in_any_case(field.value, "keep-alive")) continue;
    for (const std::string_view name : split(field.value, ',')) named.push_back(to_lower(trim(name)));
    if (named.size() > kMaxConnectionOptions) return false;
  }
  std::erase(named, "content-length");
  std::erase_if(head.fields, [&](const HttpField& field) {
    const auto is_it = [&](std::string_view name) { return is_alias(field.name, name); };
    return std::ranges::any_of(kHopFields, is_it) || std::ranges::any_of(named, is_it);
  });
  if (websocket) head.fields.insert(head.fields.end(), {{"Connection", "Upgrade"}, {"Upgrade", "websocket"}});
  return true;
}

// HTTP/2 may split Cookie, and HTTP/1 may not.
void join_cookies(HttpHead& request) {
  if (count(request, "cookie") < 2) return;
  const auto crumbs = request.values("cookie");
  request.set("cookie", join({crumbs.begin(), crumbs.end()}, "; "));
}

}  // namespace

bool is_alias(std::string_view name, std::string_view lower) {
  const auto fold = [](char byte) {
    if (byte == '_' || byte == '.') return '-';
    return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
  };
  return std::ranges::equal(name, lower, {}, fold, fold);
}

std::string media_type(const HttpHead& head) {
  const std::string* type = head.find("content-type");
  return type == nullptr ? "" : to_lower(std::string_view(*type).substr(0, type->find_first_of(";, \t")));
}

std::optional<HttpRefusal> vet_request(HttpHead& request, const Arrival& arrival, std::string& host) {
  auto wrong_host = settle_host(request, arrival, host);
  if (auto fault = fault_in_start_line(request)) return fault;
  if (wrong_host) return wrong_host;
  if (const auto fault = fault_in_fields(request, arrival.http2)) return HttpRefusal{400, std::string(*fault)};

  // After a switch to HTTP/2 or TLS, requests would pass unread. Clients that offer one go on without it.
  const bool websocket =
      !arrival.http2 && request.method == "GET" && !request.has_body && upgrades_to_websocket(request);
  const bool takes_trailers = request.lists("te", "trailers");
  if (!remove_hop_fields(request, websocket)) return HttpRefusal{400, "Connection lists too many headers"};
  std::erase_if(request.fields, [](const HttpField& field) {
    return field.is("te") || (is_alias(field.name, "content-length") && !field.is("content-length")) ||
           std::ranges::any_of(kHostOverrides, [&](std::string_view name) { return is_alias(field.name, name); });
  });
  if (takes_trailers) request.fields.push_back({"te", "trailers"});
  if (arrival.http2) join_cookies(request);
  // Some servers do not read the body of these, and would take it for the next request.
  if (request.has_body && (request.method == "GET" || request.method == "HEAD")) request.keep_alive = false;
  return std::nullopt;
}

std::optional<std::string_view> vet_response(HttpHead& response, bool offered_websocket) {
  const bool switches = response.status == 101;
  if (switches && !(offered_websocket && upgrades_to_websocket(response))) {
    return "the server switched to a protocol that was not offered";
  }
  const size_t codings = count(response, "transfer-encoding");
  if (codings > 1 || (codings == 1 && !equals_in_any_case(*response.find("transfer-encoding"), "chunked"))) {
    return "the server's Transfer-Encoding is not chunked";
  }
  if (const size_t lengths = count(response, "content-length"); lengths > 0) {
    const auto length = response.content_length();
    const auto differs = [&](const HttpField& field) {
      return field.is("content-length") && parse_integer(field.value) != length;
    };
    if (!length || codings > 0 || std::ranges::any_of(response.fields, differs)) {
      return "the server gives no clear length of its response";
    }
    if (lengths > 1) response.set("Content-Length", std::to_string(*length));
  }
  if (!remove_hop_fields(response, switches)) return "the server's Connection lists too many headers";
  return std::nullopt;
}

}  // namespace space::inspection
