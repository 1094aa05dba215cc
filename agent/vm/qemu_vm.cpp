#include "agent/vm/qemu_vm.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include "agent/vm/boot_files.hpp"
#include "agent/vm/memory_file.hpp"
#include "agent/vm/qemu_arguments.hpp"
#include "agent/vm/unanswered.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/text.hpp"
#include "support/base/unix_socket.hpp"
#include "support/crypto/hash.hpp"

namespace space::agent {
namespace {

constexpr size_t kComplaintBytes = 4096;

}  // namespace

QemuVm::QemuVm(fs::path folder, Process process, Fd memory)
    : folder_(std::move(folder)),
      process_(std::move(process)),
      memory_(std::move(memory)),
      qmp_(folder_ / kControlSocket),
      log_(folder_ / kVmmLog) {}

void QemuVm::await_start(const Deadline& deadline) { qmp_.call("query-status", {}, deadline); }

void QemuVm::restore(const MemoryImage& image, const Deadline& deadline) {
  if (!image.is_checkpoint) skip_shared_memory(deadline);
  migrate("migrate-incoming", fmt::format("fd:{}", static_cast<int>(kDevicesFd)), deadline);
  resume(deadline);
}

int QemuVm::number_of(const Fd& file, int likely) const {
  const fs::path open_files = fmt::format("/proc/{}/fd", process_.pid());
  const auto is_file = [&](int number) {
    std::error_code closed;
    return number != kMemoryFd && fs::equivalent(open_files / std::to_string(number), path_of(file), closed);
  };
  if (is_file(likely)) return likely;
  for (const std::string& name : list_folder(open_files)) {
    if (is_file(std::stoi(name))) return std::stoi(name);
  }
  return -1;
}

VmState QemuVm::state(const Deadline& deadline) {
  try {
    if (!alive()) return VmState::kEnded;
    const std::string status = qmp_.call("query-status", {}, deadline)["status"].as_string();
    if (status == "running") return VmState::kRunning;
    if (status == "io-error") return VmState::kOutOfSpace;
    if (status == "shutdown" || status == "guest-panicked" || status == "internal-error") return VmState::kEnded;
    return VmState::kPaused;
  } catch (const Error& error) {
    return state_when_unanswered(*this, error, deadline);
  }
}

Fd QemuVm::dial() {
  if (!alive()) throw Error("not_running", "the sandbox's VM has ended");
  return gate_.dial([this] { return connect_unix(folder_ / kChannelSocket, SOCK_STREAM); });
}

std::string QemuVm::take_console(const Deadline& deadline) {
  // A QEMU of an earlier release has a plain file here, which a guest can make it fill.
  std::error_code missing;
  if (fs::is_regular_file(folder_ / kVmmLog, missing) && fs::file_size(folder_ / kVmmLog, missing) > kComplaintBytes) {
    fs::resize_file(folder_ / kVmmLog, kComplaintBytes, missing);
  }
  try {
    const Json arguments = Json::object({{"device", "console"}, {"format", "base64"}, {"size", kConsoleBytes}});
    return crypto::from_base64(qmp_.call("ringbuf-read", arguments, deadline).as_string());
  } catch (const Error&) {
    return {};
  }
}

std::string QemuVm::complaints() const { return printable(trim(log_.tail())); }

void QemuVm::pause(const Deadline& deadline) { qmp_.call("stop", {}, deadline); }

void QemuVm::resume(const Deadline& deadline) { qmp_.call("cont", {}, deadline); }

void QemuVm::save(const fs::path& folder, const Deadline& deadline) {
  pause(deadline);
  const Fd devices = Fd::open(folder / kSavedDevices, O_WRONLY | O_CREAT | O_EXCL);
  qmp_.call("getfd", Json::object({{"fdname", "devices"}}), deadline, devices.get());
  skip_shared_memory(deadline);
  migrate("migrate", "fd:devices", deadline);
  save_sparse(memory_, folder / kSavedMemory, deadline);
}

std::string QemuVm::version(const Deadline& deadline) {
  const Json numbers = qmp_.call("query-version", {}, deadline)["qemu"];
  return fmt::format("{}.{}.{}", numbers["major"].as_integer(), numbers["minor"].as_integer(),
                     numbers["micro"].as_integer());
}

void QemuVm::kill() {
  const std::scoped_lock only_waiter(killing_);
  process_.kill();
}

// Memory stays out of the stream: it is a file that each clone maps.
void QemuVm::skip_shared_memory(const Deadline& deadline) {
  const Json skip_memory = Json::object({{"capability", "x-ignore-shared"}, {"state", true}});
  qmp_.call("migrate-set-capabilities", Json::object({{"capabilities", Json::Array{skip_memory}}}), deadline);
}

void QemuVm::migrate(std::string_view command, const std::string& uri, const Deadline& deadline) {
  qmp_.call(command, Json::object({{"uri", uri}}), deadline);
  while (true) {
    const Json progress = qmp_.call("query-migrate", {}, deadline);
    if (progress["status"] == "completed") return;
    if (progress["status"] == "failed") {
      throw Error("vmm", "QEMU could not transfer the VM's state: " + progress["error-desc"].dump());
    }
    deadline.pause(1ms);
  }
}

}  // namespace space::agent
