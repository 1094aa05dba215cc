#include "agent/vm/processor.hpp"

#include <chrono>
#include <thread>

#include "support/base/files.hpp"
#include "support/base/text.hpp"

namespace space::agent {
namespace {

struct Reading {
  uint64_t ticks = 0;
  std::chrono::steady_clock::time_point time;
};

// The tightest of several tries, in case the thread loses the processor between the two clocks.
Reading read_both_clocks() {
  Reading best;
  uint64_t least = UINT64_MAX;
  for (int attempt = 0; attempt < 16; ++attempt) {
    const uint64_t before = __builtin_ia32_rdtsc();
    const auto time = std::chrono::steady_clock::now();
    const uint64_t spread = __builtin_ia32_rdtsc() - before;
    if (spread < least) {
      least = spread;
      best = {.ticks = before + (spread / 2), .time = time};
    }
  }
  return best;
}

}  // namespace

uint64_t tsc_khz() {
  static const uint64_t rate = [] {
    const Reading start = read_both_clocks();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    const Reading end = read_both_clocks();
    const std::chrono::duration<double, std::milli> elapsed = end.time - start.time;
    return static_cast<uint64_t>(static_cast<double>(end.ticks - start.ticks) / elapsed.count());
  }();
  return rate;
}

std::string processor_description() {
  const std::string all = read_file("/proc/cpuinfo");
  std::string description;
  for (const std::string_view line : split(all, '\n')) {
    if (line.empty()) break;
    if (line.starts_with("model") || line.starts_with("flags")) description += line;
  }
  return description;
}

}  // namespace space::agent
