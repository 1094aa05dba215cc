#pragma once

#include <string>
#include <thread>

#include "tests/e2e/network/stand_in.hpp"

// Real servers among a World's sites, and real clients in a stand-in.
namespace space::test {

// Runs a shell command there until the world ends, with its output in NAME.log.
void start_site(World& world, const std::string& name, const std::string& command, const std::string& ready);
// HTTP/2 and HTTP/1.1 on port 8443, in front of the site's web server, and of `stream_peers.py` at /events.
// It answers /nginx itself, with the protocol, and /echo, takes no body at /stall, and logs each request in nginx.log.
void start_nginx(World& world);

// The command for one of this folder's scripts, run by the Python that has the system's packages.
std::string python(const std::string& script_and_arguments);

// Runs a command in a guest beside the test, which waits for what it prints.
class Background {
 public:
  Background(const StandIn& guest, const World& world, const std::string& command);

  void wait_for(const std::string& words) const;
  // All that it printed, once it has ended.
  std::string result();

 private:
  fs::path output_;
  std::jthread thread_;
};

}  // namespace space::test
