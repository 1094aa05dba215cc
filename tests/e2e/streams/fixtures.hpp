#pragma once

#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "support/base/guarded.hpp"
#include "tests/e2e/harness/api.hpp"

namespace space::test {

// A running sandbox, and a client with the role `run`.
struct Box {
  enum class Kind { kDeclared, kClaimed };
  explicit Box(Kind kind = Kind::kDeclared);

  // The target of a route below the sandbox.
  std::string at(const std::string& rest) const { return "/v1/sandboxes/" + id + "/" + rest; }
  // `body` is JSON.
  ApiReply post(const std::string& rest, std::string_view body, http::Headers headers = {}) const;
  ApiReply send(const std::string& method, const std::string& rest, std::string bytes = {},
                http::Headers headers = {}) const;
  // Runs a script to its end, and returns its stdout. It throws unless the script exits with 0.
  std::string sh(const std::string& script) const;
  // Starts a script in the background with its stdin open, and returns "commands/ID".
  std::string start(const std::string& script) const;

  Home home;
  std::unique_ptr<Api> api;
  std::string id;
};

struct Event {
  std::string type;
  Json data;
  std::string id;  // the last event id, as of this event
};

// Reads a stream as the HTML standard's "Interpreting an event stream" does.
std::vector<Event> parse_events(std::string_view stream);
// The bytes of the events of one type.
std::string bytes_of(const std::vector<Event>& events, std::string_view type = "stdout");

// Reads a stream in the background, until it ends or this does.
class Listener {
 public:
  Listener(const Api& api, http::Request request);

  std::string text() const { return text_.copy(); }
  std::vector<Event> events() const { return parse_events(text()); }
  void await(std::string_view type) const;
  void await_output(std::string_view part) const;
  // Waits for the stream to end or break.
  std::vector<Event> finish();

 private:
  Guarded<std::string> text_;
  std::jthread thread_;
};

}  // namespace space::test
