#include <span>
#include <string>

#include "support/base/files.hpp"
#include "tests/fuzz/fuzz.hpp"

// Runs a target on each file of the given folders, whole and cut short, with no fuzzer.
int main(int argc, char** argv) {
  constexpr size_t kCuts = 16;
  size_t seeds = 0;
  for (const space::fs::path folder : std::span(argv, argc).subspan(1)) {
    for (const std::string& name : space::list_folder(folder)) {
      std::puts(name.c_str());
      std::fflush(stdout);
      const std::string seed = space::read_file(folder / name);
      for (size_t cut = 0; cut <= kCuts; ++cut) space::fuzz::check(seed.substr(0, seed.size() * cut / kCuts));
      ++seeds;
    }
  }
  return seeds > 0 ? 0 : 1;
}
