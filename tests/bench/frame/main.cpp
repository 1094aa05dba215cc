#include <fmt/core.h>

#include <thread>

#include "cli/terminal.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "tests/bench/frame/figures.hpp"

namespace space::bench {
namespace {

// A missed target is a result, not an error: it may only mean that the machine is busy.
void run_benchmarks(std::vector<std::string> names) {
  const Benchmarks benchmarks = all_benchmarks();
  std::vector<std::string> known;
  for (const auto& [name, benchmark] : benchmarks) known.push_back(name);
  for (const std::string& name : names) {
    if (!benchmarks.contains(name)) throw Error("usage", "there is no benchmark " + name, "try " + join(known, ", "));
  }
  if (names.empty()) names = known;
  for (const std::string& name : names) {
    cli::print(fmt::format("Benchmark {}, on {} CPUs\n", name, std::thread::hardware_concurrency()));
    Figures figures;
    benchmarks.at(name)(figures);
    cli::print(figures.text() + "\n");
  }
}

}  // namespace
}  // namespace space::bench

int main(int argc, char** argv) {
  try {
    space::bench::run_benchmarks({argv + 1, argv + argc});
    return 0;
  } catch (const space::Error& error) {
    space::cli::tell_error(error);
    return 1;
  }
}
