#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <list>
#include <string>

#include "support/base/text.hpp"
#include "tests/e2e/streams/fixtures.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/memory.hpp"

namespace space::test {
namespace {

Duration processor_time(pid_t pid) {
  const std::string stat = read_file(fmt::format("/proc/{}/stat", pid));
  const auto fields = split(std::string_view(stat).substr(stat.rfind(')') + 2), ' ');
  const int64_t ticks = parse_integer(fields.at(11)).value() + parse_integer(fields.at(12)).value();
  return Duration(ticks * 1000 / sysconf(_SC_CLK_TCK));
}

// The client takes one piece of an endless output, and then nothing until the daemon has stopped waiting for it.
void check_stalled_client(const Box& box) {
  const std::string command = box.start("read go; exec cat /dev/zero");
  const auto output_end = [&] { return box.send("GET", command).json()["output_end"].as_integer(); };
  const MemoryWatch server(box.home.server_pid(), MemoryWatch::kResident);
  const MemoryWatch agent(box.home.agent_pid(), MemoryWatch::kResident);
  std::string stream;
  const auto stall = [&](std::string_view bytes) {
    if (stream.empty()) {
      box.send("POST", command + "/stdin", "\n");
      wait_until("the command has run on", [&] { return output_end() > 32 << 20; }, 10min);
      server.check_growth_below(Bytes::mib(8));
      agent.check_growth_below(Bytes::mib(8));
      box.post(command + "/kill", "");
    }
    stream += bytes;
  };
  box.api->send({.target = box.at(command + "/events"), .on_body = stall});

  const std::vector<Event> events = parse_events(stream);
  const auto missed = std::ranges::find(events, "missed", &Event::type);
  REQUIRE(missed != events.end());
  CHECK(missed->data["bytes"].as_integer() + std::ssize(bytes_of(events)) == output_end());
  CHECK(events.back().type == "exit");
}

TEST_CASE("slow: 500 idle streams cost next to nothing, and a stalled client makes nothing grow") {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  const Box box;
  const std::string command = box.start("echo ready; cat");
  const std::string other = box.start("echo ready; cat");
  std::list<Listener> listeners;
  for (int count = 0; count < 500; ++count) {
    listeners.emplace_back(*box.api, http::Request{.target = box.at(command + "/events")});
    if (count % 50 == 0) listeners.back().await_output("ready");
  }
  for (const Listener& listener : listeners) listener.await_output("ready");
  const Api doomed(box.home, {"--role", "run"});
  Listener revoked(doomed, {.target = box.at(other + "/events")});
  revoked.await_output("ready");
  box.home.checked({"token", "revoke", doomed.checked("GET", "/v1/caller")["token_id"].as_string()});

  const auto used = [pids = std::pair(box.home.server_pid(), box.home.agent_pid())] {
    return processor_time(pids.first) + processor_time(pids.second);
  };
  const Duration before = used();
  for (const Listener& listener : listeners) {
    wait_until("each has had a comment", [&] { return listener.text().ends_with(": alive\n\n"); });
  }
  // Over the 20 seconds between two comments.
  CHECK((used() - before).count() < 2000);
  CHECK(revoked.finish().back().data["error"]["code"] == "unauthorized");

  CHECK(box.sh("echo busy") == "busy\n");
  box.send("POST", command + "/stdin?close=true", "to all");
  CHECK(std::ranges::all_of(listeners, [](Listener& each) { return bytes_of(each.finish()) == "ready\nto all"; }));

  check_stalled_client(box);
}

}  // namespace
}  // namespace space::test
