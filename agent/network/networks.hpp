#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "agent/wire/report.hpp"
#include "agent/wire/terms.hpp"
#include "support/base/fd.hpp"
#include "support/base/program.hpp"

namespace space::agent {

// A new network namespace with one tap, no route out, and rules that let only a gateway's listeners be reached.
// Nothing pins it: the VMM runs inside, so it ends with the VMM and release(), and /proc/PID/ns/net finds it again.
struct Link {
  static Link create();
  Fd netns;
  Fd tap;  // opened with IFF_VNET_HDR
};

struct Attachment {
  std::string fleet;
  std::string id;  // of the VM
  int netns = -1;
  wire::Terms terms;
};

// The nftables rules of each VM, and the gateway process of each fleet. Any thread may call it, though only one at a
// time for one VM. Gateways outlive it, and the next one adopts them.
class Networks {
 public:
  // Keeps its records and the gateways' sockets and logs in `folder`. `before_exec` is as in Spawn: it moves a gateway
  // out of the agent's cgroup. `program` is the `space` that gateways run.
  Networks(std::filesystem::path folder, std::function<bool()> before_exec,
           std::filesystem::path program = program_path());
  ~Networks();

  // Returns once every gateway that serves a known VM has them. Later gateways get them at their start.
  void configure(const wire::Settings& settings);
  // Makes the rules and the gateway match the terms, and returns once they hold. A repeat mends what has changed.
  void enforce(const Attachment& attachment);
  // After the agent's restart: remembers a VM for revive(), and leaves its rules as they are, so that drift shows.
  void adopt(const Attachment& attachment);
  // Reads the kernel's rules and asks the gateway. Changes nothing.
  std::vector<wire::Fault> inspect(const Attachment& attachment);
  // Closes the VM's listeners. A gateway ends with its last VM. Does nothing for a VM that it does not know.
  void release(const std::string& fleet, const std::string& id);
  // Replaces gateways that are dead or of another release, and takes from live ones each VM that was neither enforced
  // nor adopted. The agent calls it every second, once it has adopted its VMs.
  void revive();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace space::agent
