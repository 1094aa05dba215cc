#include "tests/e2e/streams/fixtures.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "support/base/text.hpp"
#include "support/crypto/hash.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {

Box::Box(Kind kind) {
  const bool claimed = kind == Kind::kClaimed;
  home.apply(fmt::format(
      "templates:\n  tiny: {{from: {{builtin: busybox}}, memory: 128MiB, disk: 256MiB}}\n{}\n",
      claimed ? "pools:\n  agents: {template: tiny, warm: 0, max: 2}" : "sandboxes:\n  box: {template: tiny}"));
  api = std::make_unique<Api>(home, Arguments{"--role", "run"});
  const Json wanted = Json::object({{"fleet", "test"}, {"pool", "agents"}, {"ttl_seconds", 3600}});
  id = (claimed ? api->checked("POST", "/v1/sandboxes", wanted) : home.sandbox("sandbox.box"))["id"].as_string();
}

ApiReply Box::post(const std::string& rest, std::string_view body, http::Headers headers) const {
  return api->call("POST", at(rest), body.empty() ? Json() : Json::parse(body), std::move(headers));
}

ApiReply Box::send(const std::string& method, const std::string& rest, std::string bytes, http::Headers headers) const {
  return api->send({.method = method, .target = at(rest), .headers = std::move(headers), .body = std::move(bytes)});
}

std::string Box::sh(const std::string& script) const {
  const Json result = api->checked("POST", at("commands"), Json::object({{"command", script}}));
  if (result["exit"]["code"] != 0) throw Error("failed", script + ": " + result.dump());
  return result["stdout"].as_string();
}

std::string Box::start(const std::string& script) const {
  const Json body = Json::object({{"command", script}, {"background", true}, {"stdin", true}});
  return "commands/" + api->checked("POST", at("commands"), body)["id"].as_string();
}

std::vector<Event> parse_events(std::string_view stream) {
  std::vector<Event> events;
  std::string type;
  std::string data;
  std::string id;
  for (size_t end = 0; (end = stream.find_first_of("\r\n")) != std::string_view::npos;) {
    const std::string_view line = stream.substr(0, end);
    stream.remove_prefix(end + (stream.substr(end, 2) == "\r\n" ? 2 : 1));
    if (line.empty()) {
      if (!data.empty()) events.push_back({type.empty() ? "message" : type, Json::parse(data), id});
      type = data = "";
      continue;
    }
    const std::string_view field = line.substr(0, line.find(':'));
    std::string_view value = line.substr(std::min(field.size() + 1, line.size()));
    if (value.starts_with(' ')) value.remove_prefix(1);
    if (field == "event") type = value;
    if (field == "data") data.append(value).append("\n");
    if (field == "id") id = value;
  }
  return events;
}

std::string bytes_of(const std::vector<Event>& events, std::string_view type) {
  std::string bytes;
  for (const Event& event : events) {
    if (event.type == type) bytes += crypto::from_base64(event.data["base64"].as_string());
  }
  return bytes;
}

Listener::Listener(const Api& api, http::Request request)
    : thread_([this, &api, request = std::move(request)](const std::stop_token& stop) mutable {
        request.stop = stop;
        request.on_body = [this](std::string_view bytes) { *text_.lock() += bytes; };
        try {
          const ApiReply reply = api.send(request);
          if (reply.status != 200) *text_.lock() += fmt::format("event: refused\ndata: {}\n\n", reply.body);
        } catch (const Error&) {
          // Ignored: a test judges a stream by its events.
        }
      }) {}

void Listener::await(std::string_view type) const {
  wait_until(fmt::format("the stream has a {} event", type), [&] {
    const std::string so_far = text();
    if (so_far.starts_with("event: refused")) FAIL(so_far);
    const std::vector<Event> seen = parse_events(so_far);
    return std::ranges::find(seen, type, &Event::type) != seen.end();
  });
}

void Listener::await_output(std::string_view part) const {
  wait_until(fmt::format("the command has written {}", part),
             [&] { return bytes_of(events()).find(part) != std::string::npos; });
}

std::vector<Event> Listener::finish() {
  thread_.join();
  return events();
}

}  // namespace space::test
