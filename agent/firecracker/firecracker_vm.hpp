#pragma once

#include <filesystem>
#include <mutex>
#include <string>

#include "agent/firecracker/calls.hpp"
#include "agent/firecracker/jail.hpp"
#include "agent/vm/channel_gate.hpp"
#include "agent/vm/driver.hpp"
#include "agent/vm/output_pipe.hpp"

namespace space::agent::firecracker {

// The files in a VM's folder.
constexpr std::string_view kConsolePipe = "console.pipe";
constexpr std::string_view kLogPipe = "vmm.pipe";

class FirecrackerVm final : public Vm {
 public:
  FirecrackerVm(const std::filesystem::path& folder, Process process);

  // Returns once the jailer has become Firecracker, and that listens.
  void await_api(const Deadline& deadline) const;
  Json call(const ApiCall& call, const Deadline& deadline);
  Jail jail() const;

  const ProcessIdentity& process() const override { return process_.identity(); }
  bool alive() const override { return process_.alive(); }
  VmState state(const Deadline& deadline) override;
  Fd dial() override;
  std::string take_console(const Deadline& /*deadline*/) override { return console_.take(); }
  std::string complaints() const override;
  void pause(const Deadline& deadline) override { call(pause_call(), deadline); }
  void resume(const Deadline& deadline) override;
  void save(const std::filesystem::path& folder, const Deadline& deadline) override;
  void checkpoint(const std::filesystem::path& folder, Bytes memory, const Deadline& deadline) override;
  std::string version(const Deadline& deadline) override;
  void kill() override;

 private:
  bool has_halted();

  Process process_;
  OutputPipe console_;
  mutable OutputPipe log_;
  ChannelGate gate_;
  std::timed_mutex calling_;  // Firecracker serves one call at a time, and only ten connections
  std::mutex killing_;
};

}  // namespace space::agent::firecracker
