#include "server/runtime/commands.hpp"

#include <algorithm>
#include <random>
#include <string>

#include "agent/wire/exec_client.hpp"
#include "server/api/streams/guest_json.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using guest::Piece;

template <typename Reply>
wire::CallDaemon always(const Reply& reply) {
  return [reply](std::string_view, const std::string&, const Deadline&) { return guest::encode(reply); };
}

TEST_CASE("each event's id is the offset after it, and the exit's is its own") {
  const guest::Page page{.missed = 5,
                         .pieces = {{Piece::kStdout, "a\n"}, {Piece::kStdout, ""}, {Piece::kStderr, "\xff"}},
                         .exit = guest::Exit{3}};
  server::CommandReader reader(always(page), "id", 10, {});

  CHECK(server::output_events(reader.next()) == R"(id: 15
event: missed
data: {"bytes":5,"type":"missed"}

id: 17
event: stdout
data: {"base64":"YQo=","type":"stdout"}

id: 18
event: stderr
data: {"base64":"/w==","type":"stderr"}

id: 18-end
event: exit
data: {"code":3,"timed_out":false,"type":"exit"}

)");
}

TEST_CASE("a guest that lies about its output is refused") {
  for (const guest::Page& page : {guest::Page{.missed = UINT64_MAX}, guest::Page{.missed = (1ULL << 53U) - 1},
                                  guest::Page{.pieces = {{7, "x"}}}}) {
    server::CommandReader reader(always(page), "id", 1, {});
    CHECK(error_of([&] { reader.next(); }).code() == "bad_guest");
  }
  const guest::ProcessList other{{{.id = "other"}}};
  CHECK(error_of([&] { server::describe_command(always(other), "id", {}); }).code() == "bad_guest");
}

TEST_CASE("a result stays within its limit and its wait, whatever the guest sends") {
  const guest::Page endless{.pieces = {{Piece::kStdout, std::string(1000, 'o')}, {Piece::kStderr, "e"}}};

  const server::CommandResult result = server::run_command(always(endless), {.id = "id"}, 20ms, 1, {});

  CHECK_FALSE(result.exit);
  CHECK(result.out == "o");
  CHECK(result.err == "e");
  CHECK(result.omitted == result.offset - 2);
}

TEST_CASE("a guest's names, sizes and times cannot break an event or a schema") {
  const std::string event = server::file_event({.type = guest::FileEvent::kCreate, .path = "a\r\n\nevent: end\xff"});
  CHECK(std::ranges::count(event, '\n') == 3);
  CHECK(event.find('\r') == std::string::npos);
  CHECK_THAT(event, contains(R"("path_base64":"YQ0KCmV2ZW50OiBlbmT/")"));
  CHECK(error_of([] { server::file_event({.type = '?'}); }).code() == "bad_guest");

  const Json file = server::file_json({.type = '?', .size = UINT64_MAX, .mode = UINT32_MAX, .modified_ms = INT64_MAX});
  CHECK(file["type"] == "other");
  CHECK(file["size"] == INT64_MAX);
  CHECK(file["mode"] == "7777");
  CHECK(file["modified_at"] == "9999-12-31T23:59:59.999000Z");
}

TEST_CASE("input arrives once, however often its write breaks off and is sent again") {
  const unsigned seed = GENERATE(7U, 8U, 9U);
  CAPTURE(seed);
  std::mt19937 random(seed);
  std::string sent(5000, '\0');
  for (char& byte : sent) byte = static_cast<char>(random());
  std::string arrived;
  bool closed = false;
  const wire::CallDaemon flaky = [&](std::string_view, const std::string& argument, const Deadline&) {
    const auto append = guest::decode<guest::Append>(argument).value();
    REQUIRE(append.offset <= arrived.size());
    const size_t known = std::min(arrived.size() - append.offset, append.bytes.size());
    arrived += append.bytes.substr(known, random() % 300);
    closed = closed || append.last;
    if (random() % 4 == 0) throw Error("unreachable", "the reply was lost");
    return guest::encode(guest::InputState{arrived.size(), static_cast<uint32_t>(random() % 400), closed});
  };

  for (bool done = false; !done;) {
    std::string_view rest = sent;
    const auto source = [&](std::span<char> buffer) {
      const size_t count = rest.copy(buffer.data(), 1 + (random() % 700));
      rest.remove_prefix(count);
      return count;
    };
    try {
      done = server::append_input(flaky, "id", {"key", source, true}, {}) == sent.size();
    } catch (const Error& error) {
      REQUIRE(error.code() == "unreachable");
    }
  }

  CHECK(arrived == sent);
  CHECK(closed);
}

TEST_CASE("a call has its whole time once the sandbox has woken") {
  std::vector<std::chrono::steady_clock::time_point> ends;
  const auto slow_to_wake = [&](std::string_view, const std::string&, const Deadline& deadline) {
    ends.push_back(deadline.end());
    if (ends.size() < 3) throw Error("waking", "not yet");
    return std::string("awake");
  };

  CHECK(wire::awaiting_wake(slow_to_wake)("ping", "", 1min) == "awake");
  CHECK(ends.at(2) > ends.at(0));
}

TEST_CASE("a connection whose caller leaves while it opens is released") {
  const std::stop_source leaving;
  std::vector<std::string> operations;
  const auto daemon = [&](std::string_view operation, const std::string&, const Deadline& deadline) {
    operations.emplace_back(operation);
    leaving.request_stop();
    deadline.check("calling");
    return std::string();
  };

  CHECK(error_of([&] { wire::GuestProcess(daemon, 80, {1min, leaving.get_token()}); }).code() == "cancelled");
  CHECK(operations == std::vector<std::string>{"connect", "release"});
}

TEST_CASE("an agent with no route for an operation is called old") {
  // As the first release answers.
  const http::Send old = [](const http::Request&) {
    return http::Response{.status = 404, .body = R"({"error": {"code": "not_found", "remedy": "",
        "cause": "this server has no route POST /v1/sandboxes/box-1/processes/spawn"}})"};
  };

  CHECK(error_of([&] { wire::call_over_http(old, "/")("spawn", "", 1min); }).code() == "old_agent");
}

}  // namespace
}  // namespace space::test
