#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "agent/inspection/credential_limits.hpp"
#include "agent/inspection/http_message.hpp"
#include "agent/wire/terms.hpp"
#include "support/policy/event.hpp"

// What the gateway does to each HTTP request and response. The caller moves the bytes, and frames them: a head that
// has passed here has no Connection, Keep-Alive or Transfer-Encoding, and a Content-Length only if that is still true.
// Only the two heads of a switch to WebSocket have "Connection: Upgrade" and Upgrade.
// An Inspector and its exchanges belong to one thread. An exchange may outlive its Inspector, but not the limits.
namespace space::inspection {

// The longest body in which a placeholder is swapped.
constexpr size_t kMaxForm = 256 * 1024;

// How a request came. If it came over TLS, the caller sends it on over verified TLS alone.
struct Arrival {
  bool tls = false;
  std::string_view server_name;  // of the TLS hello
  uint16_t port = 0;
  bool http2 = false;
};

struct Refusal {
  HttpRefusal response;
  policy::Event event;
};

struct VmState;

// One request that was allowed, and its response. The calls come in the order in which they stand here, but a response
// may begin before the request's body is through.
class Exchange {
 public:
  Exchange(Exchange&& other) noexcept;
  Exchange& operator=(Exchange&& other) noexcept;
  ~Exchange();

  // If so, send nothing yet: answer "100 Continue" if expects_continue(), collect the body until it ends or is longer
  // than kMaxForm, and call fill_form() in place of check_request_body(). That sets the head's Content-Length.
  bool holds_form() const;
  bool expects_continue() const;
  std::optional<Refusal> fill_form(HttpHead& request, std::string& body, Moment now);

  // Record it before the head is sent. Its host is canonical, and its credential is set if one was put in.
  const policy::Event& event() const;
  // Whether the request offers the switch to WebSocket.
  bool offers_websocket() const;
  // About how many bytes it holds, but for those of masking, which has its own budget.
  size_t memory() const;

  // Each piece, before it is sent on unchanged. After a refusal the server must not see the body end. A request's
  // trailers are never sent on.
  std::optional<Refusal> check_request_body(std::string_view piece);

  // Each head, the interim ones too. It refuses a 101 that is not the WebSocket which was offered. It may clear
  // `has_body`: then drop the server's body.
  std::optional<Refusal> rewrite_response_head(HttpHead& response);
  // If not, the body and the trailers go on as they are, and the two calls below are not needed.
  bool masks() const;

  enum class Flow {
    kNeedsInput,  // all of `input` is taken
    kHasMore,     // send the output, and call again, even if no input is left
    kBroken,      // reset the stream or the connection
  };
  // Takes from the front of `input`, and appends to `output`: about 64 KiB at most, or one gRPC message that was
  // compressed. After a 101, the input is the server's WebSocket frames.
  Flow rewrite_response_body(std::string_view& input, std::string& output);
  // Only for a body that came whole. Appends what was held back. False is as kBroken.
  bool end_response(std::vector<HttpField>& trailers, std::string& output);

  // Ask after each Inspector::set_terms(), and end the exchange if not: the request is now forbidden, its credential
  // is gone, or its response would now have to be masked.
  bool still_allowed() const;

 private:
  friend class Inspector;
  struct State;
  explicit Exchange(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

// One for each VM, kept for as long as the VM is: it goes on masking the values that were replaced.
class Inspector {
 public:
  explicit Inspector(CredentialLimits& limits);

  void set_terms(wire::Terms terms);
  // Valid until the next set_terms().
  const wire::Terms& terms() const;

  // A request that passes is changed into the form in which it is sent on, with its credential. Its first field is then
  // Host, also in HTTP/2, where it is to be sent as :authority. If `keep_alive` is false, the server's connection must
  // be told to close, and carry no other request. In HTTP/2 the caller sets it to true, and sets `has_body`.
  std::variant<Exchange, Refusal> inspect(HttpHead& request, const Arrival& arrival, Moment now);

 private:
  std::shared_ptr<VmState> vm_;
};

}  // namespace space::inspection
