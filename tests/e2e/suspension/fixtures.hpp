#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/wire/client.hpp"
#include "agent/wire/suspension.hpp"
#include "tests/e2e/harness/home.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {

constexpr const char* kDev = "sandbox.dev";

// A manifest with the template `tiny`, and sandbox.dev with these keys.
std::string with_dev(std::string_view keys, std::string_view rest = {});
// A key `main` in a file of that home's scratch folder.
std::string key_in_file(const Home& home);

// The stdout of a script, which must succeed, trimmed.
std::string shell(const Home& home, const std::string& script, const std::string& sandbox = kDev);
std::string state_of(const Home& home, const std::string& sandbox = kDev);
void await_state(const Home& home, const std::string& state, const std::string& sandbox = kDev);
// The stderr of a command, which must exit with 1.
std::string refusal_of(const Home& home, const Arguments& arguments);
// Neither drift nor a planned change.
bool is_settled(const Home& home);

// A process whose count is in its memory alone, and a megabyte of random files.
class Work {
 public:
  static constexpr const char* kStart = R"(
    mkdir -p /work && for n in 1 2 3 4; do head -c 262144 /dev/urandom > /work/$n; done
    mkfifo /dev/shm/count
    setsid sh -c 'n=0; while true; do n=$((n + 1)); echo $n > /dev/shm/count; read x < /dev/shm/count; done' \
      > /dev/null 2>&1 < /dev/null &)";
  static constexpr const char* kNextCount = "read n < /dev/shm/count; echo > /dev/shm/count; echo $n";
  static constexpr const char* kHashes = "sha256sum /work/*";

  explicit Work(const Home& home, std::string sandbox = kDev);

  // Checks that the process has gone on from where it was, and that the files are the same.
  void check_goes_on();
  // The same for a sandbox that has booted again.
  void check_only_files_remain() const;

 private:
  const Home* home_;
  std::string sandbox_;
  std::string hashes_;
  int count_ = 0;
};

// These two start the home's agent if it does not run.
wire::Endpoint agent_of(const Home& home);
wire::SuspensionClient suspension_client(const Home& home);
// What the agent has last written of a sandbox, and of its suspension, read from its records.
Json last_record(const Home& home, const std::string& id);
std::string phase_of(const Home& home, const std::string& id);
// The node's subvolumes that are no template's.
std::vector<std::string> sandbox_subvolumes(const Home& home);
// The files below a folder, or none if it is missing, whose paths hold `part`.
std::vector<fs::path> files_below(const fs::path& folder, std::string_view part);

// Stops a process with SIGSTOP while it lives.
class Frozen {
 public:
  explicit Frozen(pid_t pid);
  Frozen(const Frozen&) = delete;
  Frozen& operator=(const Frozen&) = delete;
  ~Frozen();

 private:
  Process process_;
};

}  // namespace space::test
