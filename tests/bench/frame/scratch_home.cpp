#include "tests/bench/frame/scratch_home.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>

#include "cli/terminal.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "tests/e2e/harness/leftovers.hpp"
#include "tests/kit/paths.hpp"

namespace space::bench {

Measured saying(const std::string& words, Measured measured) {
  if (measured.out.find(words) == std::string::npos) throw Error("wrong_output", "the command did not say: " + words);
  // Memory that we hold would count towards the peak of the next command, which starts as a copy of us.
  std::string().swap(measured.out);
  return measured;
}

std::string cost(const Measured& measured) {
  return fmt::format("{} ms, {} MB", measured.wall.count(), measured.peak_memory.count() / 1'000'000);
}

ScratchHome::ScratchHome(std::map<std::string, std::string> environment) : environment_(std::move(environment)) {
  // A developer's own settings must not turn a benchmark on their real state.
  for (const char* name : {"SPACE_DATABASE_URL", "SPACE_SERVER", "SPACE_TOKEN", "SPACE_CA"}) unsetenv(name);
  setenv("SPACE_ACCEL", "tcg", 0);
  environment_.emplace("SPACE_HOME", path());
  make_folders(fleet());
}

ScratchHome::~ScratchHome() {
  try {
    space({"local", "down"});
  } catch (const Error& error) {
    cli::tell_error(error);
  }
  test::clear_leftovers(root_.path());
}

Measured ScratchHome::space(const std::vector<std::string>& arguments) const {
  Spawn spawn{.argv = {test::build_folder() / "space"}, .env = environment_, .cwd = fleet()};
  spawn.argv.insert(spawn.argv.end(), arguments.begin(), arguments.end());
  return measure(std::move(spawn));
}

Measured ScratchHome::measure(Spawn spawn) const {
  const Fd out = Fd::open(root_.path() / "out", O_WRONLY | O_CREAT | O_TRUNC);
  const Fd err = Fd::open(root_.path() / "err", O_WRONLY | O_CREAT | O_TRUNC);
  spawn.out = out.get();
  spawn.err = err.get();

  const auto start = std::chrono::steady_clock::now();
  const Process process = Process::spawn(spawn);
  int status = 0;
  rusage usage{};
  check_errno(wait4(process.pid(), &status, 0, &usage), "wait for the command");
  const auto wall = std::chrono::round<Duration>(std::chrono::steady_clock::now() - start);

  if (status != 0) {
    throw Error("command_failed",
                fmt::format("{} failed:\n{}", join(spawn.argv, " "), last_lines(read_file(root_.path() / "err"), 20)));
  }
  const Duration processor = std::chrono::seconds(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                             Duration((usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1000);
  return {.wall = wall,
          .processor = processor,
          .peak_memory = Bytes(usage.ru_maxrss * 1024),
          .out = read_file(root_.path() / "out")};
}

Measured ScratchHome::median_of(size_t runs, const std::vector<std::string>& arguments) const {
  std::vector<Measured> all(runs);
  for (Measured& measured : all) measured = saying("", space(arguments));
  std::ranges::sort(all, {}, &Measured::wall);
  all[runs / 2].out = read_file(root_.path() / "out");
  return std::move(all[runs / 2]);
}

}  // namespace space::bench
