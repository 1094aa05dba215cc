#pragma once

#include <string>
#include <vector>

#include "tests/e2e/network/stand_in.hpp"

namespace space::test {

constexpr const char* kSecret = "secret_7f3a9c1e5b2d8046";

// The servers of servers.py, at 11.0.0.3: a DNS server that the node now uses, and a web server for every name.
// The World's own servers stay, as places that nothing may reach. Make it before any gateway starts.
class Sites {
 public:
  explicit Sites(World& world);

  // All that the web server read, with a line for each piece: "tls NAME BYTES", "plain - BYTES" or "hello - BYTES".
  std::string web_log() const { return read_file(folder_ / "web.log"); }
  // A line for each query, with its name.
  std::string dns_log() const { return read_file(folder_ / "names.log"); }

 private:
  fs::path folder_;
};

// The command for one of this folder's scripts, run by the Python that has the system's packages.
std::string script(const std::string& name_and_arguments);

// The lines that hold `part`.
std::vector<std::string> lines_with(std::string_view text, std::string_view part);

std::vector<policy::PathPattern> paths(const std::vector<std::string>& patterns);
// A policy as the manifest writes it, on one line.
std::string yaml_of(const policy::Policy& policy);

}  // namespace space::test
