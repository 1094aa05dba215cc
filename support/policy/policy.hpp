#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/base/codec.hpp"

namespace space::policy {

// The canonical spelling of a name that a guest asked for: lower case, with no final dot.
// Nothing for an address, or for any text that is not a host name.
std::optional<std::string> canonical_host(std::string_view text);

// A host name, or `*.` and a name for every host at any depth below it. Lower case, with no final dot.
class HostPattern {
 public:
  HostPattern() = default;
  // Throws "bad_host", with a remedy.
  static HostPattern parse(std::string_view text);

  const std::string& text() const { return text_; }
  // `host` is canonical.
  bool matches(std::string_view host) const;
  // Whether some host matches both.
  bool overlaps(const HostPattern& other) const;

  Json to_json() const { return text_; }
  static HostPattern from_json(const Json& json) { return parse(json.as_string()); }
  auto operator<=>(const HostPattern&) const = default;

 private:
  std::string text_;
};

struct Rule {
  HostPattern host;
  std::vector<uint16_t> ports{80, 443};  // sorted; with none, a `deny` rule covers every port, and `allow` none
  std::string upstream;                  // "host:port" to connect to in place of the name, or empty
  SPACE_FIELDS(host, ports, upstream)
  auto operator<=>(const Rule&) const = default;
};

struct Policy {
  std::string name;  // its address, for messages
  std::vector<Rule> allow;
  std::vector<Rule> deny;  // wins over `allow`, across all the policies of a sandbox
  SPACE_FIELDS(name, allow, deny)
  bool operator==(const Policy&) const = default;
};

struct Upstream {
  // Reads "host:port", "192.0.2.1:port" or "[2001:db8::1]:port". Throws "bad_upstream", with a remedy.
  static Upstream parse(std::string_view text);
  std::string text() const;

  std::string host;  // a canonical name or address, without brackets
  uint16_t port = 0;
};

// The canonical spelling of an `upstream`. Throws "bad_upstream", with a remedy.
std::string parse_upstream(std::string_view text);

}  // namespace space::policy
