#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "agent/inspection/http_message.hpp"
#include "support/policy/policy.hpp"

// The ways in which web frameworks let a request claim another method or path than it has.
namespace space::inspection {

// What the rules for one host and port turn on. Where they turn on nothing, an override gains nothing.
struct Stakes {
  bool methods = false;
  bool paths = false;
  bool credential = false;
};

Stakes stakes_of(std::span<const policy::Policy> policies, std::string_view host, uint16_t port);

// The header or the query's parameter by which a request overrides something that is at stake.
std::optional<std::string_view> find_override(const HttpHead& request, Stakes stakes);

// Watches a body for the field `_method`, as its bytes come.
class MethodFieldWatch {
 public:
  enum class Format { kUrlEncoded, kMultipart, kJson };

  // Nothing for a request in whose body no framework would look.
  static std::optional<MethodFieldWatch> of(const HttpHead& request);
  explicit MethodFieldWatch(Format format) : format_(format) {}

  // True for the piece in which the field's name ends, so the server never gets its value.
  bool finds_it_in(std::string_view piece);

 private:
  bool step_url_encoded(char byte);
  bool step_multipart(char byte);
  bool step_json(char byte);

  Format format_;
  std::string name_;      // the name being read, or in multipart the latest bytes
  bool inside_ = false;   // a URL-encoded value, a part's headers, or a JSON string
  bool escaped_ = false;  // these two in JSON
  int64_t depth_ = 0;
};

}  // namespace space::inspection
