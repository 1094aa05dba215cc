#include "server/e2b/usage.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "agent/wire/exec.hpp"
#include "planner/audit/times.hpp"
#include "support/base/text.hpp"

namespace space::server::e2b {
namespace {

using Numbers = std::vector<int64_t>;

// No sum or product below overflows with these.
constexpr int64_t kLargestNumber = 1LL << 40;
constexpr int64_t kLargestBlock = 1 << 20;
constexpr size_t kKindsOfTime = 8;

// The lines' numbers, by their first word.
class Lines {
 public:
  explicit Lines(std::string_view text) {
    for (const std::string_view line : split(text, '\n')) {
      Numbers& numbers = lines_[line.substr(0, line.find(' '))].emplace_back();
      for (const std::string_view word : split(line, ' ')) {
        if (const auto number = parse_integer(word)) numbers.push_back(std::clamp<int64_t>(*number, 0, kLargestNumber));
      }
    }
  }

  Numbers get(std::string_view name, size_t count, size_t which = 0) {
    const std::vector<Numbers>& found = lines_[name];
    if (found.size() <= which || found[which].size() < count) wire::throw_bad_guest("did not tell its usage");
    return {found[which].begin(), found[which].begin() + static_cast<ptrdiff_t>(count)};
  }
  int64_t bytes(std::string_view name) { return get(name, 1)[0] * 1024; }

 private:
  std::map<std::string_view, std::vector<Numbers>> lines_;
};

double busy_percent(const Numbers& before, const Numbers& after) {
  const int64_t all = std::reduce(after.begin(), after.end()) - std::reduce(before.begin(), before.end());
  const int64_t idle = after[3] + after[4] - before[3] - before[4];
  if (all <= 0) return 0;
  return std::round(std::clamp(1 - (static_cast<double>(idle) / static_cast<double>(all)), 0.0, 1.0) * 10'000) / 100;
}

}  // namespace

Json read_usage(std::string_view printed, int cpus, int64_t unix_seconds) {
  Lines lines(printed);
  const Numbers disk = lines.get("disk", 3);
  const int64_t block = std::min(disk[0], kLargestBlock);
  const int64_t memory = lines.bytes("MemTotal:");
  return Json::object({{"timestamp", planner::format_time(unix_seconds * 1'000'000)},
                       {"timestampUnix", unix_seconds},
                       {"cpuCount", cpus},
                       {"cpuUsedPct", busy_percent(lines.get("cpu", kKindsOfTime), lines.get("cpu", kKindsOfTime, 1))},
                       {"memTotal", memory},
                       {"memUsed", std::max<int64_t>(0, memory - lines.bytes("MemAvailable:"))},
                       {"memCache", lines.bytes("Cached:")},
                       {"diskTotal", block * disk[1]},
                       {"diskUsed", block * std::max<int64_t>(0, disk[1] - disk[2])}});
}

}  // namespace space::server::e2b
