#pragma once

#include <string>

#include "tests/e2e/network/world.hpp"

namespace space::test {

// echo_site.py, at the sites' address: TLS on 8443, plain HTTP on 8081, and HTTP/2 through nginx on 8444.
// It ends with the world.
class EchoSite {
 public:
  explicit EchoSite(World& world);

  // A line for each request, with the Authorization that it had.
  std::string log() const { return read_file(folder_ / "echo.log"); }
  // What it serves under /git/.
  fs::path repositories() const { return folder_ / "repositories"; }

 private:
  fs::path folder_;
};

// One of this folder's scripts.
std::string script(const std::string& name);

}  // namespace space::test
