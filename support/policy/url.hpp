#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "support/policy/address.hpp"

namespace space::policy {

// What a check or `space explain` asks about. Two spellings of one URL are equal.
struct Url {
  // Reads an http, https or tcp URL. The query and the fragment are dropped, since no rule sees them.
  // Throws "bad_url", with a remedy.
  static Url parse(std::string_view text);
  // The same, but its path may have . and .. in it, as a request's may.
  static Url parse_as_sent(std::string_view text);
  // Without the scheme's own port.
  std::string text() const;
  // Whether `other` is this URL or lies below it.
  bool contains(const Url& other) const;
  bool is_tcp() const { return scheme == "tcp"; }

  bool operator==(const Url&) const = default;

  std::string scheme;
  std::string host;  // canonical: a name, or an address with no brackets
  std::optional<IpAddress> address;
  uint16_t port = 0;
  std::string path;  // starts with "/"; empty for tcp
};

// An HTTP method, in upper case. Throws "bad_method", with a remedy.
std::string parse_method(std::string_view text);

}  // namespace space::policy
