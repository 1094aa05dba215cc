#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/base/codec.hpp"

namespace space::policy {

// A host name, or `*.` and a name for every host at any depth below it. Lower case, with no final dot.
class HostPattern {
 public:
  HostPattern() = default;
  // Throws "bad_host", with a remedy.
  static HostPattern parse(std::string_view text);

  const std::string& text() const { return text_; }

  Json to_json() const { return text_; }
  static HostPattern from_json(const Json& json) { return parse(json.as_string()); }
  auto operator<=>(const HostPattern&) const = default;

 private:
  std::string text_;
};

struct Rule {
  HostPattern host;
  std::vector<uint16_t> ports{80, 443};  // sorted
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

// The canonical spelling of an `upstream`. Throws "bad_upstream", with a remedy.
std::string parse_upstream(std::string_view text);

}  // namespace space::policy
