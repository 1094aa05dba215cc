#include <fmt/core.h>

#include <atomic>
#include <thread>
#include <utility>
#include <vector>

#include "support/base/error.hpp"
#include "tests/bench/frame/figures.hpp"
#include "tests/bench/frame/served_pool.hpp"

namespace space::bench {
namespace {

constexpr size_t kSandboxes = 4;
constexpr size_t kClients = 8;
constexpr size_t kStreams = 500;
constexpr int kReconnects = 2000;
constexpr int kCommands = 40;
constexpr Duration kLoadTime = 5s;

void reconnect(const ServedPool& pool, const std::string& id) {
  if (pool.send({.target = "/v1/sandboxes/" + id}).body.find(R"("state":"running")") == std::string::npos) {
    throw Error("bench_failed", "a sandbox is not running");
  }
}

struct Latencies {
  double reconnect = 0;
  double command = 0;
};

Latencies measure(const ServedPool& pool, const std::string& id) {
  Samples reconnects;
  for (int round = 0; round < kReconnects; ++round) reconnects.time([&] { reconnect(pool, id); });
  Samples commands;
  for (int round = 0; round < kCommands; ++round) commands.time([&] { pool.run(id, "true"); });
  return {reconnects.median(), commands.median()};
}

double reconnects_a_second(const ServedPool& pool, const std::vector<std::string>& ids) {
  std::atomic<int> done = 0;
  const auto start = std::chrono::steady_clock::now();
  at_once(kClients, [&](size_t client) {
    for (const Deadline end(kLoadTime); !end.expired(); ++done) reconnect(pool, ids[client % ids.size()]);
  });
  return 1000 * done / ms_since(start);
}

// Each is a command of its own, with a connection of its own, which has printed a line and waits.
class OpenStreams {
 public:
  OpenStreams(const ServedPool& pool, const std::vector<std::string>& ids) {
    for (size_t number = 0; number < kStreams; ++number) {
      readers_.emplace_back(
          [&, id = ids[number % ids.size()]](std::stop_token stop) { follow(pool, id, std::move(stop)); });
      for (const Deadline deadline(5min); open_ + kSandboxes <= number;) wait(deadline);
    }
    for (const Deadline deadline(5min); open_ < kStreams;) wait(deadline);
  }

  size_t count() const { return open_ - ended_; }

 private:
  static void wait(const Deadline& deadline) {
    deadline.pause(2ms);
    deadline.check("opening streams");
  }

  void follow(const ServedPool& pool, const std::string& id, std::stop_token stop) {
    bool is_open = false;
    const auto on_body = [&](std::string_view events) {
      if (events.find("event: stdout") != std::string_view::npos && !std::exchange(is_open, true)) ++open_;
    };
    try {
      pool.send({.method = "POST",
                 .target = fmt::format("/v1/sandboxes/{}/commands", id),
                 .body = R"({"command": "echo open; exec sleep 3600", "stream": true})",
                 .on_body = on_body,
                 .stop = std::move(stop)});
    } catch (const Error&) {
      // Ignored: count() shows it.
    }
    if (!is_open) ++open_;
    ++ended_;
  }

  std::atomic<size_t> open_ = 0;
  std::atomic<size_t> ended_ = 0;
  std::vector<std::jthread> readers_;
};

void add_ratio(Figures& figures, const std::string& call, double beside, double idle) {
  figures.add(call + " beside them",
              fmt::format("{}, {:.2f} times its idle {}", in_ms(beside), beside / idle, in_ms(idle)), "2 times at most",
              beside <= 2 * idle);
}

}  // namespace

void bench_reconnect(Figures& figures) {
  const ServedPool pool(0, kSandboxes);
  std::vector<std::string> ids;
  while (ids.size() < kSandboxes) ids.push_back(pool.claim("bench")["id"].as_string());
  measure(pool, ids[0]);
  const Latencies idle = measure(pool, ids[0]);
  figures.add("reconnect, median", in_ms(idle.reconnect), "under 2 ms", idle.reconnect < 2);
  const double rate = reconnects_a_second(pool, ids);
  figures.add(fmt::format("reconnects a second, from {} clients", kClients), fmt::format("{:.0f}", rate), "2000",
              rate >= 2000);

  const OpenStreams streams(pool, ids);
  const Latencies beside = measure(pool, ids[0]);
  figures.add("streams that stayed open", std::to_string(streams.count()), std::to_string(kStreams),
              streams.count() == kStreams);
  add_ratio(figures, "reconnect", beside.reconnect, idle.reconnect);
  add_ratio(figures, "a command", beside.command, idle.command);
}

}  // namespace space::bench
