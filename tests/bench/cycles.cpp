#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <set>
#include <thread>

#include "support/base/error.hpp"
#include "support/base/guarded.hpp"
#include "support/base/text.hpp"
#include "tests/bench/frame/figures.hpp"
#include "tests/bench/frame/served_pool.hpp"

namespace space::bench {
namespace {

constexpr int kClients = 16;
constexpr int kWarm = 4;
// Until idle threads have ended, a claim's tombstone has gone, and btrfs has freed what was deleted.
constexpr Duration kSettleTime = 75s;

struct Tally {
  std::set<std::string> ids;
  int shared = 0;
  int errors = 0;
  std::string first_error;
};

// A member that two callers got would show one of them the other's mark or environment.
void cycle(const ServedPool& pool, const std::string& owner, const Guarded<Tally>& tally) {
  try {
    const std::string id = pool.claim(owner)["id"].as_string();
    const std::string marks = pool.run(id, "echo $OWNER >>/marks; read first </marks; echo $first");
    pool.release(id);
    const auto counts = tally.lock();
    counts->shared += static_cast<int>(!counts->ids.insert(id).second || marks != owner + "\n");
  } catch (const Error& error) {
    const auto counts = tally.lock();
    if (counts->errors++ == 0) counts->first_error = error.cause();
  }
}

void run_cycles(const ServedPool& pool, int count, const Guarded<Tally>& tally) {
  std::atomic<int> begun = 0;
  at_once(kClients, [&](size_t /*client*/) {
    while (begun++ < count) cycle(pool, to_hex(random_bytes(8)), tally);
  });
}

struct Use {
  double memory = 0;  // these three in MiB
  double store = 0;
  double files = 0;
  double descriptors = 0;
};

constexpr double kMiB = 1 << 20;

void add_process(Use& use, int64_t pid) {
  const std::string status = read_file(fmt::format("/proc/{}/status", pid));
  const size_t figure = status.find_first_of("0123456789", status.find("RssAnon:"));
  use.memory += std::stod(status.substr(figure)) / 1024;
  use.descriptors += static_cast<double>(list_folder(fmt::format("/proc/{}/fd", pid)).size());
}

// The agent's children that are not VMMs are its gateways.
std::vector<int64_t> gateways_of(int64_t agent) {
  std::vector<int64_t> found;
  for (const std::string& name : list_folder("/proc")) {
    if (!parse_integer(name)) continue;
    try {
      const bool is_child =
          read_file(fmt::format("/proc/{}/status", name)).find(fmt::format("PPid:\t{}\n", agent)) != std::string::npos;
      const std::string command = is_child ? read_file(fmt::format("/proc/{}/cmdline", name)) : "";
      if (std::ranges::count(split(command, '\0'), "gateway") > 0) found.push_back(*parse_integer(name));
    } catch (const Error&) {
      // Ignored: it has ended.
    }
  }
  if (found.empty()) throw Error("bench_failed", "the agent has no gateway");
  return found;
}

Use settled_use(const ServedPool& pool) {
  pool.await_ready(kWarm);
  std::this_thread::sleep_for(kSettleTime);
  const Json status = Json::parse(pool.home().space({"local", "status", "--format", "json"}).out);
  Use use;
  add_process(use, status["server_pid"].as_integer());
  add_process(use, status["agent"]["pid"].as_integer());
  for (const int64_t gateway : gateways_of(status["agent"]["pid"].as_integer())) add_process(use, gateway);

  const fs::path data = status["agent"]["data"].as_string();
  check_errno(syncfs(Fd::open(data / "store", O_RDONLY).get()), "sync the store");
  const fs::space_info room = fs::space(data / "store");
  use.store = static_cast<double>(room.capacity - room.free) / kMiB;
  for (auto entry = fs::recursive_directory_iterator(data); entry != fs::recursive_directory_iterator(); ++entry) {
    if (entry->path().stem() == "store") {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file()) {
      use.files += static_cast<double>(entry->file_size()) / kMiB;
    }
  }
  return use;
}

}  // namespace

void bench_cycles(Figures& figures) {
  const int count = rounds(1000);
  const ServedPool pool(kWarm, kClients);
  const Guarded<Tally> tally;
  // Connections, threads and caches grow once, to what this many clients need.
  const int first = 6 * kClients;
  run_cycles(pool, first, tally);
  const Use before = settled_use(pool);
  const auto start = std::chrono::steady_clock::now();
  run_cycles(pool, count, tally);
  const double rate = 1000 * count / ms_since(start);
  const Use after = settled_use(pool);

  const Tally counts = tally.copy();
  figures.add(fmt::format("cycles from {} clients, after {}", kClients, first),
              fmt::format("{}, {:.1f} a second", count, rate));
  figures.add("errors", fmt::format("{} {}", counts.errors, counts.first_error), "0", counts.errors == 0);
  figures.add("double claims", std::to_string(counts.shared), "0", counts.shared == 0);
  const auto add_growth = [&](const char* what, double Use::* figure, double allowed) {
    figures.add(what, fmt::format("{:.4g} to {:.4g}", before.*figure, after.*figure),
                fmt::format("+{} at most", allowed), after.*figure - before.*figure <= allowed);
  };
  add_growth("memory of server, agent and gateway, MiB", &Use::memory, 2);
  add_growth("their descriptors", &Use::descriptors, 0);
  add_growth("the store, MiB", &Use::store, 1);
  add_growth("the agent's other files, MiB", &Use::files, 0.1);
}

}  // namespace space::bench
