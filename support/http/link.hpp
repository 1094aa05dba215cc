#pragma once

#include <functional>
#include <memory>
#include <span>

#include "support/http/client.hpp"
#include "support/http/duplex.hpp"

namespace space::http {

// A Client's send(), or a Link's.
using Send = std::function<Response(const Request&)>;
// Fills the buffer with the next bytes of a body, and returns their number: 0 at the end.
using BodySource = std::function<size_t(std::span<char>)>;

// A client for calls between our own services, where each microsecond counts: it works on the caller's thread, over
// kept connections, with no proxy. Any thread may call it. It throws as a Client does.
class Link {
 public:
  explicit Link(const ClientOptions& options);
  ~Link();

  Response send(const Request& request) const;
  // Streams the body, and is never sent again. What `body` throws passes through, and the server sees it break off.
  // A reply that comes before the body's end ends the sending.
  Response send(const Request& request, const BodySource& body) const;
  // The other end of Exchange::take_over(), with no limit on silence. It may outlive the Link, and `request.stop` ends
  // only the wait for it. `Upgrade` is "tcp" unless the request has one. Throws the Error of any reply but a 101.
  std::unique_ptr<Duplex> upgrade(const Request& request) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace space::http
