#include "agent/gateway/http_message.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/base/text.hpp"

namespace space::gateway {
namespace {

bool is_named(const HttpField& field, std::string_view name) {
  return field.name.size() == name.size() && to_lower(field.name) == name;
}

std::string_view phrase_of(int status) {
  switch (status) {
    case 403:
      return "Forbidden";
    case 421:
      return "Misdirected Request";
    case 431:
      return "Request Header Fields Too Large";
    case 502:
      return "Bad Gateway";
    default:
      return "Bad Request";
  }
}

}  // namespace

std::vector<std::string_view> HttpHead::values(std::string_view name) const {
  std::vector<std::string_view> found;
  for (const HttpField& field : fields) {
    if (is_named(field, name)) found.emplace_back(field.value);
  }
  return found;
}

bool HttpHead::lists(std::string_view name, std::string_view token) const {
  return std::ranges::any_of(values(name), [&](std::string_view list) {
    return std::ranges::any_of(split(list, ','), [&](std::string_view item) { return to_lower(trim(item)) == token; });
  });
}

void HttpHead::remove(std::string_view name) {
  std::erase_if(fields, [&](const HttpField& field) { return is_named(field, name); });
}

std::string HttpHead::text() const {
  std::string bytes = status == 0 ? fmt::format("{} {} HTTP/1.{}\r\n", method, target, minor_version)
                                  : fmt::format("HTTP/1.{} {} {}\r\n", minor_version, status, reason);
  for (const HttpField& field : fields) bytes.append(field.name).append(": ").append(field.value).append("\r\n");
  return bytes.append("\r\n");
}

std::string HttpRefusal::text(bool with_body) const {
  const std::string body = fmt::format("space gateway: {}\n", reason);
  const HttpHead head{
      .status = status,
      .reason = std::string(phrase_of(status)),
      .fields = {
          {"Content-Type", "text/plain"}, {"Content-Length", std::to_string(body.size())}, {"Connection", "close"}}};
  return with_body ? head.text() + body : head.text();
}

}  // namespace space::gateway
