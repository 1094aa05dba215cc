#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "support/base/files.hpp"
#include "support/base/json.hpp"
#include "support/base/process.hpp"

namespace space::test {

using Arguments = std::vector<std::string>;
using Environment = std::map<std::string, std::string>;

// A run of `space` in the background. Dropping it leaves it running until its Home ends.
struct Started {
  Process process;
  fs::path out_file;
  fs::path err_file;

  // What it has written so far.
  std::string out() const { return read_file(out_file); }
  std::string err() const { return read_file(err_file); }
  // Waits for its end.
  Finished finish();
};

// A scratch SPACE_HOME and fleet folder, in which a test runs the real program. Nothing starts until a command needs
// it. Only the test's thread may call it. When it ends it leaves no process, mount or loop device, and if the test has
// failed it prints the end of the agent's log.
class Home {
 public:
  // SPACE_ACCEL is tcg unless `environment` or the test's own environment sets it.
  explicit Home(Environment environment = {});
  Home(const Home&) = delete;
  Home& operator=(const Home&) = delete;
  ~Home();

  // SPACE_HOME.
  const fs::path& path() const { return path_; }
  // The fleet's folder, where commands run.
  const fs::path& fleet() const { return fleet_; }
  // A folder for the test's own files, outside both.
  const fs::path& scratch() const { return scratch_; }
  // Laid over the test's environment for each later command.
  Environment& environment() { return environment_; }

  // Writes a file of the fleet, making its folders. Text that starts with a line break loses the indent that its lines
  // share.
  void write(const fs::path& file, std::string_view text) const;
  // Writes fleet.yaml. Text with no `fleet:` line gets "version: 1" and "fleet: test" before it.
  void write_manifest(std::string_view text) const;

  // Runs `space` to its end.
  Finished space(const Arguments& arguments, std::string_view input = {}) const;
  // The same, but an exit code other than 0 fails the test with the output. Returns stdout.
  std::string checked(const Arguments& arguments, std::string_view input = {}) const;
  // Adds "--format json". Exit codes 0 and 2 pass, since plan and drift use both.
  Json json(Arguments arguments) const;
  // write_manifest(), then a checked `space apply --auto-approve`.
  Finished apply(std::string_view manifest) const;
  // `space exec ADDRESS -- sh -c SCRIPT`, not checked.
  Finished exec(const std::string& address, const std::string& script, std::string_view input = {}) const;
  // `in` is its stdin; -1 is /dev/null.
  Started start(const Arguments& arguments, int in = -1);
  // How the calls above start the program, for a test that needs its own descriptors or another argv.
  Spawn command(const Arguments& arguments) const;

  // Its entry in `space ls`. Fails the test if there is none.
  Json sandbox(std::string_view address) const;
  // These two fail the test unless the agent runs.
  pid_t agent_pid() const;
  // SIGKILL, and waits for its end. The next command that needs an agent starts one.
  void kill_agent() const;
  fs::path agent_data() const;
  std::string agent_log() const;
  // The same two for the embedded server, which the next command brings back on the same port.
  pid_t server_pid() const;
  void kill_server() const;
  std::string server_log() const;
  // For libpq and psql. The embedded database runs once a command such as plan has needed it.
  std::string database_url() const;

 private:
  void tear_down();

  TemporaryFolder root_;
  fs::path path_;
  fs::path fleet_;
  fs::path scratch_;
  Environment environment_;
  std::vector<ProcessIdentity> started_;
  size_t failures_before_;
};

}  // namespace space::test
