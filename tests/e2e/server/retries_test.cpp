#include <csignal>
#include <future>
#include <set>

#include "tests/e2e/server/fixtures.hpp"

namespace space::test {
namespace {

std::future<ApiReply> ask_aside(const Api& api, const http::Headers& headers) {
  return std::async(std::launch::async, [&api, headers] { return ask_for_token(api, headers); });
}

http::Headers key(const std::string& text) { return {{"Idempotency-Key", text}}; }

TEST_CASE("a repeat with one key gets the first reply for a day, and another request with it is refused") {
  const Served served;
  const Api other = served.with_new_token(R"({"role": "admin"})");

  const ApiReply first = ask_for_token(served.admin, key("k"));
  const ApiReply again = served.admin.send(
      {.method = "POST", .target = "/v1/tokens", .headers = key("k"), .body = R"( { "role" : "run" } )"});

  CHECK(verdict(again) == "201");
  CHECK(again.body == first.body);
  CHECK(again.headers.contains("idempotent-replayed"));
  CHECK(verdict(ask_for_token(served.admin, key("k"), "read")) == "422 idempotency_key_reused");
  CHECK(verdict(served.admin.call("DELETE", "/v1/tokens/a", {}, key("k"))) == "422 idempotency_key_reused");
  CHECK(served.sql("SELECT count(*) FROM space.tokens") == "3");
  // The server's lock lasts as long as the server, so a snapshot there would stop all vacuuming.
  CHECK(served.sql("SELECT count(*), count(backend_xmin) FROM pg_stat_activity JOIN pg_locks USING (pid) "
                   "WHERE classid = 1936028278 AND mode = 'ExclusiveLock'") == "1 0");
  CHECK_THAT(served.sql("SELECT json_agg(requests) FROM space.requests"),
             !contains(first.json()["secret"].as_string()));
  CHECK(ask_for_token(other, key("k")).json()["id"] != first.json()["id"]);
  CHECK(verdict(ask_for_token(other, key(std::string(256, 'k')))) == "400 bad_request");

  served.sql("UPDATE space.requests SET expires_at = now()");
  CHECK(verdict(ask_for_token(served.admin, key("k"), "read")) == "201");
}

TEST_CASE("two servers run requests with one key once between them, and a failure that may pass is not remembered") {
  Served served;
  const ServerCopy copy = start_server_copy(served.home);
  const Api second(copy.url, served.admin.ca(), served.admin.token());
  std::vector<std::future<ApiReply>> replies(8);
  for (size_t at = 0; at < replies.size(); ++at) replies[at] = ask_aside(at % 2 == 0 ? served.admin : second, key("k"));

  for (auto& pending : replies) {
    ApiReply reply = pending.get();
    while (reply.status == 409) reply = ask_for_token(second, key("k"));
    CHECK(reply.body == ask_for_token(second, key("k")).body);
  }
  CHECK(served.sql("SELECT count(*) FROM space.tokens") == "2");

  HeldTokens held(served);
  auto cut_off = ask_aside(second, key("cut"));
  held.await_requests(1);
  const ApiReply refusal = ask_for_token(served.admin, key("cut"));
  CHECK(verdict(refusal) == "409 in_progress");
  CHECK(refusal.json()["error"]["retryable"] == Json(true));
  served.sql("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE NOT granted");
  CHECK(verdict(cut_off.get()) == "503 database_unreachable");
  held.let_go();
  CHECK(verdict(ask_for_token(served.admin, key("cut"))) == "201");
}

TEST_CASE("a slow call becomes an operation, which only its token sees") {
  const Served served;
  const Api other = served.with_new_token(R"({"role": "admin"})");
  CHECK(verdict(ask_for_token(served.admin, {{"Prefer", "respond-async, wait=200"}})) == "201");
  HeldTokens held(served);
  const http::Headers headers = {{"Prefer", "respond-async"}, {"Idempotency-Key", "k"}};

  const ApiReply accepted = ask_for_token(served.admin, headers);

  REQUIRE(verdict(accepted) == "202");
  const std::string path = accepted.headers.at("location");
  CHECK(served.admin.checked("GET", path)["state"] == Json("running"));
  CHECK(ask_for_token(served.admin, headers).json()["id"] == accepted.json()["id"]);
  CHECK(verdict(other.call("GET", path)) == "404 not_found");
  held.let_go();
  const Json done = served.admin.checked("GET", path + "?wait_seconds=60");
  CHECK(done["state"] == Json("succeeded"));
  CHECK(done["status"] == Json(201));
  CHECK(verdict(served.with_token(done["result"]["secret"].as_string()).call("GET", "/v1/caller")) == "200");

  const ApiReply doomed = served.admin.call("DELETE", "/v1/tokens/none", {}, {{"Prefer", "respond-async"}});
  const Json failed = served.admin.checked("GET", doomed.headers.at("location") + "?wait_seconds=60");
  CHECK(failed["state"] == Json("failed"));
  CHECK(failed["error"]["code"] == Json("not_found"));
}

TEST_CASE("after a server is killed, its operations fail and a retry makes the same change") {
  Served served;
  ServerCopy copy = start_server_copy(served.home);
  const Api doomed(copy.url, served.admin.ca(), served.admin.token());
  HeldTokens held(served);
  auto lost = ask_aside(doomed, key("k"));
  held.await_requests(1);
  const std::string change_id = served.sql("SELECT change_id FROM space.requests");
  const std::string operation = ask_for_token(doomed, {{"Prefer", "respond-async"}}).headers.at("location");

  copy.started.process.kill();
  held.let_go();

  CHECK(error_of([&] { lost.get(); }).code() == "unreachable");
  const Json error = served.admin.checked("GET", operation + "?wait_seconds=60")["error"];
  CHECK(error["code"] == Json("interrupted"));
  CHECK(error["retryable"] == Json(true));
  CHECK(ask_for_token(served.admin, key("k")).json()["id"] == Json(change_id));
}

TEST_CASE("a retry makes another sandbox if that of a try which never answered has ended") {
  const Served served;
  served.home.apply(R"(
    templates: {tiny: {from: {builtin: busybox}, memory: 128MiB}}
    pools: {p: {template: tiny, warm: 0, max: 4}})");
  const auto claim = [&] {
    const ApiReply reply =
        served.admin.call("POST", "/v1/sandboxes", Json::object({{"fleet", "test"}, {"pool", "p"}}), key("k"));
    REQUIRE(verdict(reply) == "201");
    return reply.json()["id"].as_string();
  };
  // As a server leaves it that dies just before its reply.
  const auto lose_reply = [&] {
    served.sql("UPDATE space.requests SET is_final = false, status = NULL, reply = NULL");
  };
  std::set<std::string> ids;

  for (int round = 0; round < 3; ++round) {
    const std::string id = claim();
    CHECK(ids.insert(id).second);
    lose_reply();
    CHECK(claim() == id);
    served.admin.checked("DELETE", "/v1/sandboxes/" + id);
    CHECK(claim() == id);
    CHECK(served.sql("SELECT count(*) FROM space.claims") == "0");
    lose_reply();
  }
}

TEST_CASE("at SIGTERM a server takes no more clients, and finishes what is under way") {
  Served served;
  ServerCopy copy = start_server_copy(served.home);
  const Api leaving(copy.url, served.admin.ca(), served.admin.token());
  HeldTokens held(served);
  const std::string operation = ask_for_token(leaving, {{"Prefer", "respond-async"}}).headers.at("location");
  auto under_way = ask_aside(leaving, {});
  held.await_requests(2);

  copy.started.process.signal(SIGTERM);
  wait_until("it refuses new clients", [&] {
    try {
      return leaving.call("GET", "/healthz").status != 200;
    } catch (const Error&) {
      return true;
    }
  });
  held.let_go();

  CHECK(verdict(under_way.get()) == "201");
  CHECK(copy.started.finish().exit_code == 0);
  CHECK(served.admin.checked("GET", operation)["state"] == Json("succeeded"));
}

}  // namespace
}  // namespace space::test
