#include <string>

#include "support/crypto/hash.hpp"
#include "tests/e2e/guest/fixtures.hpp"
#include "tests/e2e/streams/fixtures.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

constexpr size_t kWindow = 1 << 20;

std::vector<Event> events_of(const Box& box, const std::string& command, const std::string& last_id = "") {
  const ApiReply reply = box.send("GET", command + "/events", "", {{"Last-Event-ID", last_id}});
  REQUIRE(reply.status == 200);
  CHECK(reply.headers.at("content-type") == "text/event-stream");
  return parse_events(reply.body);
}

void await_exit(const Box& box, const std::string& command) {
  wait_until("it has ended", [&] { return !box.send("GET", command).json()["exit"].is_null(); });
}

void check_results(const Box& box) {
  Json result = box.post("commands", R"({"command": "echo $A $(whoami) $PWD $(cat); echo oops >&2; exit 3",
      "env": {"A": "$a b"}, "user": "user", "workdir": "/tmp", "input": "fed"})")
                    .json();
  CHECK(result["stdout"] == "$a b user /tmp fed\n");
  CHECK(result["stderr"] == "oops\n");
  CHECK(result["exit"] == Json::parse(R"({"code": 3, "timed_out": false})"));

  CHECK(box.post("commands", R"({"argv": ["printf", "\\377\\0"], "encoding": "base64"})").json()["stdout"] == "/wA=");
  CHECK(box.post("commands", R"({"argv": ["nothing-of-that-name"]})").json()["exit"]["code"] == 127);
  CHECK(box.post("commands", R"({"command": "sleep 1000", "timeout_seconds": 1})").json()["exit"]["timed_out"] == true);

  result = box.post("commands", R"({"command": "head -c 2000000 /dev/zero", "max_output_bytes": 10})").json();
  CHECK(result["stdout"].as_string().size() == 10);
  CHECK(result["omitted_bytes"] == 1999990);

  result = box.post("commands", R"({"argv": ["cat"], "stdin": true, "wait_seconds": 0, "tag": "mine"})").json();
  CHECK(result["exit"].is_null());
  const std::string command = "commands/" + result["id"].as_string();
  CHECK(box.send("GET", "commands").json()["items"].items().back()["tag"] == "mine");
  CHECK(box.post(command + "/kill", "").status == 204);
  CHECK(events_of(box, command).back().data["code"] == 137);
}

void check_exact_bytes(const Box& box) {
  const std::string bytes = noise(3 * kWindow);
  const std::string command = box.start("tee /dev/stderr");
  Listener listener(*box.api, {.target = box.at(command + "/events")});
  box.send("POST", command + "/stdin", "first");
  listener.await_output("first");

  CHECK(box.send("POST", command + "/stdin?close=true", bytes).json()["bytes"] == bytes.size());

  const std::vector<Event> events = listener.finish();
  CHECK(crypto::digest_of(bytes_of(events)) == crypto::digest_of("first" + bytes));
  CHECK(crypto::digest_of(bytes_of(events, "stderr")) == crypto::digest_of("first" + bytes));
  CHECK(events.back().type == "exit");
  CHECK(box.send("POST", command + "/stdin", "late").code() == "input_closed");
}

void check_window(const Box& box) {
  const std::string command = box.start("head -c 3000000 /dev/zero; printf end");
  await_exit(box, command);

  const std::vector<Event> events = events_of(box, command, "1000");
  REQUIRE(events.front().type == "missed");
  CHECK(1000 + events.front().data["bytes"].as_integer() + bytes_of(events).size() == 3000003);
  CHECK(bytes_of(events_of(box, command, "3000001")) == "nd");
  CHECK(box.send("GET", command + "/events", "", {{"Last-Event-ID", events.back().id}}).status == 204);
  CHECK(box.send("GET", command + "/events", "", {{"Last-Event-ID", "3000004"}}).code() == "bad_offset");
}

void check_terminal(const Box& box) {
  Listener listener(*box.api, {.method = "POST",
                               .target = box.at("commands"),
                               .headers = {{"Content-Type", "application/json"}},
                               .body = R"({"command": "stty size; read line; stty size", "stream": true,
                                           "terminal": {"rows": 30}})"});
  listener.await_output("30 80");
  const std::string command = "commands/" + listener.events().front().data["id"].as_string();
  CHECK(box.post(command + "/resize", R"({"rows": 50, "columns": 132})").status == 204);
  box.send("POST", command + "/stdin", "\n");
  CHECK_THAT(bytes_of(listener.finish()), contains("50 132"));
}

void check_retries(const Box& box) {
  const char* start = R"({"command": "echo ran >>/tmp/runs; cat /tmp/runs"})";
  const Json first = box.post("commands", start, {{"Idempotency-Key", "a"}}).json();
  CHECK(box.post("commands", start, {{"Idempotency-Key", "a"}}).json() == first);
  const char* as_stream = R"({"command": "echo ran >>/tmp/runs; cat /tmp/runs", "stream": true, "wait_seconds": 9})";
  CHECK(bytes_of(parse_events(box.post("commands", as_stream, {{"Idempotency-Key", "a"}}).body)) == "ran\n");
  CHECK(box.post("commands", R"({"command": "echo other"})", {{"Idempotency-Key", "a"}}).json()["stdout"] == "other\n");
  CHECK(box.post("commands", start).json()["stdout"] == "ran\nran\n");

  const std::string command =
      box.start("trap 'echo signal' USR1; exec 3<&0; (trap '' USR1; echo ready; cat <&3) & until wait; do :; done");
  Listener listener(*box.api, {.target = box.at(command + "/events")});
  listener.await_output("ready");
  for (int repeat = 0; repeat < 2; ++repeat) {
    CHECK(box.post(command + "/signal", R"({"signal": "SIGUSR1"})", {{"Idempotency-Key", "b"}}).status == 204);
    listener.await_output("signal");
    CHECK(box.send("POST", command + "/stdin", "once\n", {{"Idempotency-Key", "c"}}).status == 200);
  }
  box.send("POST", command + "/stdin?close=true");
  CHECK(bytes_of(listener.finish()) == "ready\nsignal\nonce\n");
}

void check_refusals(const Box& box) {
  for (const char* body : {"{}", R"({"argv": ["a"], "command": "a"})", R"({"argv": []})", R"({"argv": ["a\u0000"]})",
                           R"({"command": "a", "env": {"A=B": ""}})", R"({"command": "a", "workdir": "../x"})",
                           R"({"command": "a", "stream": true, "background": true})"}) {
    CAPTURE(body);
    CHECK(box.post("commands", body).status == 400);
  }
  CHECK(box.send("GET", "commands/none/events").code() == "no_such_process");
  CHECK(box.send("POST", "commands/none/stdin").status == 404);
  CHECK(box.send("POST", "channel/freeze").status == 400);

  const Api reader(box.home, {"--role", "read"});
  const Api stranger(box.home, {"--role", "run", "--fleet", "other"});
  for (const char* route : {"commands", "commands/a/events", "console", "files?path=a", "ports/80/proxy/"}) {
    CAPTURE(route);
    CHECK(reader.call("GET", box.at(route)).status == 403);
    CHECK(stranger.call("GET", box.at(route)).code() == "not_found");
  }
  CHECK(reader.call("POST", box.at("channel/ping")).status == 403);
  CHECK(stranger.call("POST", box.at("channel/ping")).status == 404);
  CHECK(stranger.call("POST", box.at("ports/80/links")).status == 404);
}

TEST_CASE("a command gives its result or its exact bytes, and takes input, signals and retries") {
  const Box box;
  {
    const std::string command = box.start("echo ready; cat");
    const Listener leaving(*box.api, {.target = box.at(command + "/events")});
    leaving.await_output("ready");
    box.sh("true");  // by now its next call waits in the guest
  }
  check_results(box);
  check_exact_bytes(box);
  check_window(box);
  check_terminal(box);
  check_retries(box);
  check_refusals(box);
  CHECK_THAT(box.home.agent_log(), !contains("cancelled"));
}

TEST_CASE("a stream goes on after a restart of the agent or the server, and ends with its sandbox") {
  const Box box(Box::Kind::kClaimed);
  const std::string command = box.start("cat");
  Listener first(*box.api, {.target = box.at(command + "/events")});
  box.send("POST", command + "/stdin", "one ");
  first.await_output("one ");

  box.home.kill_agent();
  box.home.checked({"ls"});
  wait_until("the agent is back",
             [&] { return box.send("POST", command + "/stdin", "two ", {{"Idempotency-Key", "two"}}).status == 200; });
  first.await_output("one two ");

  box.home.kill_server();
  const Event last = first.finish().back();
  CHECK(last.type == "stdout");
  const Api again(box.home, {"--role", "run"});
  box.send("POST", command + "/stdin", "three");
  Listener second(again, {.target = box.at(command + "/events"), .headers = {{"Last-Event-ID", last.id}}});
  second.await_output("three");

  again.checked("POST", box.at("pause"));
  const std::vector<Event> events = second.finish();
  CHECK(bytes_of(events) == "three");
  CHECK(events.back().type == "error");
  CHECK(events.back().data["error"]["code"] == "not_running");
  CHECK(box.send("GET", command + "/events").status == 409);

  again.checked("POST", box.at("resume"));
  Listener third(again, {.target = box.at(command + "/events")});
  third.await_output("one two three");
  again.checked("DELETE", "/v1/sandboxes/" + box.id);
  const Event end = third.finish().back();
  CHECK(end.type == "error");
  CHECK(end.data["error"]["retryable"] == false);
}

TEST_CASE("slow: a suspension ends a stream and is not undone by it, and the next call wakes the command") {
  const Box box;
  http::Request start{.method = "POST",
                      .target = box.at("commands"),
                      .headers = {{"Content-Type", "application/json"}, {"Idempotency-Key", "a"}},
                      .body = R"({"command": "echo before; cat", "stdin": true, "stream": true})"};
  Listener first(*box.api, start);
  first.await_output("before");
  const std::string command = "commands/" + first.events().front().data["id"].as_string();

  box.api->checked("POST", box.at("suspend"));

  const Event last = first.finish().back();
  CHECK(last.data["error"]["code"] == "not_running");
  CHECK(box.home.sandbox(kBox)["state"] == "suspended");
  start.headers["Last-Event-ID"] = last.id;
  Listener second(*box.api, start);
  second.await("start");
  box.send("POST", command + "/stdin?close=true", "after");
  CHECK(bytes_of(second.finish()) == "after");
}

}  // namespace
}  // namespace space::test
