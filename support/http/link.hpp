#pragma once

#include <functional>
#include <memory>

#include "support/http/client.hpp"

namespace space::http {

// A Client's send(), or a Link's.
using Send = std::function<Response(const Request&)>;

// A client for calls between our own services, where each microsecond counts: it works on the caller's thread, over
// kept connections, with no proxy. Any thread may call it. It throws as a Client does.
class Link {
 public:
  explicit Link(const ClientOptions& options);
  ~Link();

  // It takes no `body_file`.
  Response send(const Request& request) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace space::http
