#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/base/files.hpp"
#include "support/base/process.hpp"
#include "support/base/units.hpp"

namespace space::bench {

struct Measured {
  Duration wall{};
  Duration processor{};  // these two are of the command's own process
  Bytes peak_memory;     // resident
  std::string out;
};

// A figure counts only if the command did the work, so this throws unless it printed `words`. It drops the output.
Measured saying(const std::string& words, Measured measured);
// "120 ms, 35 MB"
std::string cost(const Measured& measured);

// A SPACE_HOME and a fleet folder in which a benchmark runs the real program. It leaves nothing behind.
class ScratchHome {
 public:
  // SPACE_ACCEL is tcg unless `environment` or our own sets it.
  explicit ScratchHome(std::map<std::string, std::string> environment = {});
  ~ScratchHome();

  // SPACE_HOME.
  fs::path path() const { return root_.path() / "home"; }
  // Where commands run.
  fs::path fleet() const { return root_.path() / "fleet"; }

  // Runs `space`, and throws unless it exits with 0.
  Measured space(const std::vector<std::string>& arguments) const;
  // The same for any program.
  Measured measure(Spawn spawn) const;
  // The run with the median time, and the last one's output.
  Measured median_of(size_t runs, const std::vector<std::string>& arguments) const;

 private:
  TemporaryFolder root_;
  std::map<std::string, std::string> environment_;
};

}  // namespace space::bench
