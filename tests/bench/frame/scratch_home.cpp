#include "tests/bench/frame/scratch_home.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>

#include "cli/terminal.hpp"
#include "support/base/error.hpp"
#include "support/base/process.hpp"
#include "support/base/text.hpp"
#include "tests/e2e/harness/leftovers.hpp"
#include "tests/kit/paths.hpp"

namespace space::bench {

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
  const Fd out = Fd::open(root_.path() / "out", O_WRONLY | O_CREAT | O_TRUNC);
  const Fd err = Fd::open(root_.path() / "err", O_WRONLY | O_CREAT | O_TRUNC);
  Spawn spawn{.argv = {test::build_folder() / "space"},
              .env = environment_,
              .cwd = fleet(),
              .out = out.get(),
              .err = err.get()};
  spawn.argv.insert(spawn.argv.end(), arguments.begin(), arguments.end());

  const auto start = std::chrono::steady_clock::now();
  const Process process = Process::spawn(spawn);
  int status = 0;
  rusage usage{};
  check_errno(wait4(process.pid(), &status, 0, &usage), "wait for space");
  const auto wall = std::chrono::round<Duration>(std::chrono::steady_clock::now() - start);

  if (status != 0) {
    throw Error("command_failed", fmt::format("space {} failed:\n{}", join(arguments, " "),
                                              last_lines(read_file(root_.path() / "err"), 20)));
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
  for (Measured& measured : all) measured = space(arguments);
  std::ranges::sort(all, {}, &Measured::wall);
  return std::move(all[runs / 2]);
}

}  // namespace space::bench
