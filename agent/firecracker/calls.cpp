#include "agent/firecracker/calls.hpp"

#include "guest/protocol/machine.hpp"

namespace space::agent::firecracker {
namespace {

// Firecracker ends when its guest resets the keyboard controller, which is all of that device that it emulates.
constexpr std::string_view kKernelCommandLine =
    "console=ttyS0 quiet panic=-1 reboot=k cryptomgr.notests no_timer_check swiotlb=noforce "
    "i8042.noaux i8042.nomux i8042.dumbkbd";
constexpr int kGuestCid = 3;
// A bucket holds a fifth of a second, so that no burst outruns the guard of the store.
constexpr uint64_t kRefillsEachSecond = 5;

Json rate_limiter(Bytes bytes, uint64_t operations = 0) {
  Json limiter = Json::object();
  const auto add_bucket = [&](std::string_view name, uint64_t rate) {
    if (rate == 0) return;
    limiter.set(name, Json::object({{"size", rate / kRefillsEachSecond}, {"refill_time", 1000 / kRefillsEachSecond}}));
  };
  add_bucket("bandwidth", bytes.count());
  add_bucket("ops", operations);
  return limiter;
}

ApiCall put(std::string path, Json::Members body) { return {"PUT", std::move(path), Json::object(std::move(body))}; }

// No snapshot remembers this.
ApiCall console_call() { return put("/serial", {{"serial_out_path", kConsole}}); }

}  // namespace

std::vector<ApiCall> boot_calls(const Hardware& hardware) {
  const RateLimits& rates = hardware.rates;
  return {
      console_call(),
      // Only with SMT must the number of CPUs be even.
      put("/machine-config",
          {{"vcpu_count", hardware.cpus}, {"smt", false}, {"mem_size_mib", hardware.memory.count() >> 20U}}),
      put("/boot-source",
          {{"kernel_image_path", kKernel}, {"initrd_path", kInitramfs}, {"boot_args", kKernelCommandLine}}),
      // The default cache type drops a guest's flushes. The daemon, not the kernel, mounts the disk as the root.
      put("/drives/disk", {{"drive_id", "disk"},
                           {"path_on_host", kDisk},
                           {"is_root_device", false},
                           {"is_read_only", false},
                           {"cache_type", "Writeback"},
                           {"rate_limiter", rate_limiter(rates.disk, rates.disk_operations)}}),
      put("/network-interfaces/nic", {{"iface_id", "nic"},
                                      {"host_dev_name", hardware.tap},
                                      {"guest_mac", guest::kMacAddress},
                                      {"rx_rate_limiter", rate_limiter(rates.network)},
                                      {"tx_rate_limiter", rate_limiter(rates.network)}}),
      put("/vsock", {{"guest_cid", kGuestCid}, {"uds_path", kChannelSocket}}),
      put("/balloon", {{"amount_mib", 0}, {"deflate_on_oom", true}, {"free_page_reporting", true}}),
      put("/entropy", {}),
      put("/actions", {{"action_type", "InstanceStart"}}),
  };
}

std::vector<ApiCall> restore_calls() {
  return {console_call(),
          put("/snapshot/load", {{"snapshot_path", kDevices},
                                 {"mem_backend", Json::object({{"backend_type", "File"}, {"backend_path", kMemory}})},
                                 {"resume_vm", true}})};
}

ApiCall state_call() { return {"GET", "/", {}}; }

ApiCall pause_call() { return {"PATCH", "/vm", Json::object({{"state", "Paused"}})}; }

ApiCall resume_call() { return {"PATCH", "/vm", Json::object({{"state", "Resumed"}})}; }

ApiCall reset_vsock_call() {
  return put("/snapshot/create", {{"snapshot_type", "Full"}, {"snapshot_path", "/"}, {"mem_file_path", "/"}});
}

ApiCall save_call(const char* memory) {
  return put("/snapshot/create", {{"snapshot_type", "Full"}, {"snapshot_path", kDevices}, {"mem_file_path", memory}});
}

}  // namespace space::agent::firecracker
