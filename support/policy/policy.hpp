#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/base/codec.hpp"
#include "support/policy/address.hpp"
#include "support/policy/path.hpp"

namespace space::policy {

// The gateway answers there by itself, so no rule can open it.
constexpr uint16_t kDnsPort = 53;

// The canonical spelling of a name that a guest asked for: lower case, with no final dot.
// Nothing for an address, or for any text that is not a host name.
std::optional<std::string> canonical_host(std::string_view text);

// A host name, `*.` and a name for every host at any depth below it, or `*` for every host.
// Lower case, with no final dot.
class HostPattern {
 public:
  HostPattern() = default;
  // Throws "bad_host", with a remedy.
  static HostPattern parse(std::string_view text);

  const std::string& text() const { return text_; }
  bool empty() const { return text_.empty(); }
  bool matches_all() const { return text_ == "*"; }
  // `host` is canonical.
  bool matches(std::string_view host) const;
  // Whether some host matches both.
  bool overlaps(const HostPattern& other) const;

  Json to_json() const { return text_; }
  static HostPattern from_json(const Json& json) { return json == "" ? HostPattern() : parse(json.as_string()); }
  auto operator<=>(const HostPattern&) const = default;

 private:
  std::string text_;
};

enum class Protocol {
  kHttp,         // the gateway ends TLS, and checks each request
  kPassthrough,  // TLS that the gateway does not end: it checks the hello's name alone
  kTcp,          // any bytes
};
constexpr auto enum_names(Protocol /*unused*/) { return std::array{"http", "passthrough", "tcp"}; }

enum class CredentialForm {
  kHeader,  // the credential's own header and format
  kBasic,   // basic authentication, with the secret as the password
  kForm,    // in place of its placeholder in the request's body
};
constexpr auto enum_names(CredentialForm /*unused*/) { return std::array{"header", "basic", "form"}; }

struct Rule {
  HostPattern host;                      // empty in a rule for a range alone, which is raw TCP by address
  std::vector<uint16_t> ports{80, 443};  // sorted; with none, a `deny` rule covers every port, and `allow` none
  std::string upstream;                  // "host:port" to connect to in place of the name, or empty
  std::vector<std::string> methods;      // sorted, in upper case; with none, any; GET stands for HEAD too
  std::vector<PathPattern> paths;        // sorted; with none, any
  Protocol protocol = Protocol::kHttp;
  std::optional<AddressRange> range;  // beside a host: refused addresses that it may resolve to all the same
  std::string ca;                     // PEM: authorities that may also vouch for the server
  std::string credential;             // its address, or empty
  CredentialForm as = CredentialForm::kHeader;
  SPACE_FIELDS(host, ports, upstream, methods, paths, protocol, range, ca, credential, as)
  auto operator<=>(const Rule&) const = default;
};

// So many in so long, which may all come at once.
struct Rate {
  // Reads "60/min". Throws "bad_rate", with a remedy.
  static Rate parse(std::string_view text);
  std::string text() const;
  // On average, or else in how many may come at once.
  bool is_below(const Rate& other) const;

  int64_t count = 0;
  int64_t seconds = 0;
  SPACE_FIELDS(count, seconds)
  bool operator==(const Rate&) const = default;
};

// For each sandbox apart. Of those that its policies set, the lowest holds.
struct Limits {
  std::optional<int64_t> connections;  // open at once
  std::optional<Rate> rate;            // of requests, and of connections whose requests are not seen
  std::optional<int64_t> bandwidth;    // bytes a second, each way
  SPACE_FIELDS(connections, rate, bandwidth)
  bool operator==(const Limits&) const = default;
};

struct Policy {
  std::string name;  // its address, for messages
  std::vector<Rule> allow;
  std::vector<Rule> deny;  // wins over `allow`, across all the policies of a sandbox
  Limits limits;
  SPACE_FIELDS(name, allow, deny, limits)
  bool operator==(const Policy&) const = default;
};

// The wildcards that cover a host or a wildcard, narrowest first: *.b.test, *.test and * for a.b.test and *.a.b.test.
std::vector<std::string> wildcards_over(std::string_view host);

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
