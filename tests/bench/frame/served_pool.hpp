#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "support/base/json.hpp"
#include "support/http/link.hpp"
#include "tests/bench/frame/scratch_home.hpp"

namespace space::bench {

// A fleet with one pool of BusyBox sandboxes, and a client of its server over TLS. Any thread may call it.
class ServedPool {
 public:
  ServedPool(int warm, int max);

  const ScratchHome& home() const { return home_; }
  void resize(int warm, int max) const;
  void await_ready(int members) const;

  // These throw unless the status is 2xx.
  http::Response send(http::Request request) const;
  Json call(const std::string& method, const std::string& target, const Json& body = {}) const;
  // With an environment, labels and an idempotency key, as a framework would send.
  Json claim(const std::string& owner) const;
  // Its stdout. Throws unless it exits with 0.
  std::string run(const std::string& id, const std::string& script) const;
  void release(const std::string& id) const { call("DELETE", "/v1/sandboxes/" + id); }

 private:
  ScratchHome home_;
  std::string token_;
  std::unique_ptr<http::Link> link_;
};

// Times in milliseconds.
class Samples {
 public:
  void time(const std::function<void()>& action);
  void add(double milliseconds) { times_.push_back(milliseconds); }
  double percentile(size_t percent) const;
  double median() const { return percentile(50); }

 private:
  std::vector<double> times_;
};

std::string in_ms(double milliseconds);
double ms_since(std::chrono::steady_clock::time_point start);
// Runs `action` with each number below `count`, each on a thread. Throws what the first one threw.
void at_once(size_t count, const std::function<void(size_t)>& action);
// `usual`, or SPACE_BENCH_ROUNDS for a shorter look.
int rounds(int usual);

}  // namespace space::bench
