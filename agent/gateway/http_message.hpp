#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace space::gateway {

struct HttpField {
  std::string name;
  std::string value;
};

// The start line and the fields of an HTTP/1 request or response.
struct HttpHead {
  std::string method;  // these two in a request
  std::string target;
  int status = 0;  // these two in a response
  std::string reason;
  int minor_version = 1;
  std::vector<HttpField> fields;
  bool keep_alive = false;
  bool body_ends_at_close = false;

  // Names are given in lower case.
  std::vector<std::string_view> values(std::string_view name) const;
  // Whether a field of that name has `token` in its list, in any case.
  bool lists(std::string_view name, std::string_view token) const;
  void remove(std::string_view name);

  std::string text() const;
};

// What the gateway answers itself.
struct HttpRefusal {
  int status = 0;
  std::string reason;

  // A whole response, which closes the connection.
  std::string text(bool with_body = true) const;
};

}  // namespace space::gateway
