#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/base/files.hpp"
#include "support/base/process.hpp"

namespace space::test {

// Moves the test's thread, and so all that it starts, into a network with no route out:
//
//   the node, 11.0.0.1    a DNS server, which resolv.conf names, and the web server "node"
//   the sites, 11.0.0.2   the web server "site", in a namespace of its own
//
// The addresses only look public, so that the gateway's guard passes them. Both web servers have HTTP on 80 and 8080,
// and TLS on 443. good.test, other.test and all below them lead to the site; the other names are in world.cpp.
// SSL_CERT_FILE names the servers' certificate meanwhile, so gateways trust them as they would a public site.
class World {
 public:
  World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  const fs::path& folder() const { return folder_.path(); }
  // With its key. It signs itself.
  fs::path certificate() const { return folder() / "site.pem"; }
  std::string site_log() const { return read_file(folder() / "site.log"); }
  std::string node_log() const { return read_file(folder() / "node.log"); }
  std::string dns_log() const { return read_file(folder() / "dns.log"); }
  // The sites' namespace.
  int sites() const { return sites_.get(); }
  // Returns once NAME.log, in the folder, holds `ready`. The server ends with the world.
  void start_server(const std::string& name, Spawn spawn, const std::string& ready);

 private:
  std::optional<std::string> earlier_roots_;
  TemporaryFolder folder_;
  Fd sites_;
  std::vector<Process> servers_;
};

// `sh -ec SCRIPT` in a network namespace.
Spawn shell_in(int netns, const std::string& script);

}  // namespace space::test
