#pragma once

#include <filesystem>
#include <string>

#include "agent/vm/channel_gate.hpp"
#include "agent/vm/driver.hpp"
#include "agent/vm/output_pipe.hpp"
#include "agent/vm/qmp.hpp"

namespace space::agent {

// The files in a VM's folder.
constexpr std::string_view kControlSocket = "control.sock";
constexpr std::string_view kChannelSocket = "channel.sock";
constexpr std::string_view kVmmLog = "vmm.log";

class QemuVm final : public Vm {
 public:
  // `memory` is the file that backs the guest's memory, if the VM is to be saved.
  QemuVm(std::filesystem::path folder, Process process, Fd memory = {});

  void await_start(const Deadline& deadline);
  // Loads the devices of a VM that was started from `image`, and lets it run.
  void restore(const MemoryImage& image, const Deadline& deadline);
  // The number under which QEMU has a file open, other than kMemoryFd, or -1.
  int number_of(const Fd& file, int likely = -1) const;

  const ProcessIdentity& process() const override { return process_.identity(); }
  bool alive() const override { return process_.alive(); }
  VmState state(const Deadline& deadline) override;
  Fd dial() override;
  std::string take_console(const Deadline& deadline) override;
  std::string complaints() const override;
  void pause(const Deadline& deadline) override;
  void resume(const Deadline& deadline) override;
  void save(const std::filesystem::path& folder, const Deadline& deadline) override;
  void checkpoint(const std::filesystem::path& folder, Bytes memory, const Deadline& deadline) override;
  std::string version(const Deadline& deadline) override;
  void kill() override;

 private:
  void await_closed_channel(const Deadline& deadline);
  void save_devices(const std::filesystem::path& path, const Deadline& deadline);
  uint64_t memory_address(const Deadline& deadline);
  void skip_shared_memory(const Deadline& deadline);
  void migrate(std::string_view command, const std::string& uri, const Deadline& deadline);

  std::filesystem::path folder_;
  Process process_;
  std::mutex killing_;
  Fd memory_;
  Qmp qmp_;
  ChannelGate gate_;
  mutable OutputPipe log_;
};

}  // namespace space::agent
