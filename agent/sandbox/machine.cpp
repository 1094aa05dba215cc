#include "agent/sandbox/machine.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "agent/node/failure.hpp"
#include "agent/node/workers.hpp"
#include "agent/sandbox/disk_mark.hpp"
#include "agent/sandbox/vm_note.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/log.hpp"
#include "support/base/text.hpp"
#include "support/base/undo.hpp"

namespace space::agent {
namespace {

constexpr Duration kBootLimit = 180s;
constexpr Duration kCallLimit = 60s;
constexpr Duration kGlance = 1s;
constexpr size_t kConsoleLimit = 256 << 10;
constexpr std::string_view kConsoleLog = "console.log";
constexpr std::string_view kHeldMark = "held";

// A guest that panics leaves its VMM standing, so the wait for its daemon watches for that.
void introduce(Vm& vm, Guest& guest, const Boot& boot, const std::stop_token& stop) {
  std::stop_source give_up;
  const std::stop_callback pass_on(stop, [&] { give_up.request_stop(); });
  const std::jthread watch = repeat_every(500ms, [&] {
    if (vm.state(kGlance) == VmState::kEnded) give_up.request_stop();
  });
  const Deadline deadline(kBootLimit, give_up.get_token());
  try {
    if (boot.restore == nullptr) guest.grow_disk(deadline);
  } catch (const Error& error) {
    // ext4 refuses even the size that it has, once it has noted an error.
    if (!boot.holds_user_data || error.code() != "guest_failed") throw;
    log::warning("{} keeps the size of its file system: {}", boot.hostname, error.cause());
  }
  guest.take_identity({.hostname = boot.hostname, .machine_id = boot.machine_id}, deadline);
}

// Firecracker answers nothing while it waits for the disk, which other VMs can keep busy for long. That is no hang.
bool waits_for_disk(const Vm& vm) {
  const auto is_blocked = [&] {
    std::string stat;
    failure_of([&] { stat = read_file(fmt::format("/proc/{}/stat", vm.process().pid)); });
    const size_t name_end = stat.rfind(')');
    return name_end != std::string::npos && stat.compare(name_end, 3, ") D") == 0;
  };
  for (const Deadline deadline(100ms); !is_blocked();) {
    if (!deadline.pause(10ms)) return false;
  }
  return vm.alive();
}

// What a console's log has gained since it was `before`. It may have dropped its oldest bytes meanwhile.
std::string gained_by(std::string log, std::string_view before) {
  before.remove_prefix(before.size() - std::min(before.size(), kConsoleLimit / 2));
  if (const size_t at = log.find(before); at != std::string::npos) log.erase(0, at + before.size());
  return log;
}

// The trial boot stops short of the channel and of snapshots, so a driver that was chosen may still fail at those.
const char* boot_remedy(Driver& driver) {
  if (driver.origin().vmm != "firecracker") return "";
  return "if no VM starts on this node, run `space local down` and set SPACE_DRIVER=qemu";
}

}  // namespace

Machine::Machine(Host& host, std::string fleet, std::string id)
    : host_(&host), fleet_(std::move(fleet)), id_(std::move(id)), folder_(host.machines_folder() / id_) {}

fs::path Machine::disk() const { return host_->store().path_of(id_) / kDiskImage; }

void Machine::adopt(std::string user_id) {
  status_.lock()->user_id = std::move(user_id);
  const auto note = read_vm_note(folder_);
  std::unique_ptr<Vm> vm = note ? host_->driver().adopt(folder_, note->process) : nullptr;
  Fd netns(vm ? open(fmt::format("/proc/{}/ns/net", note->process.pid).c_str(), O_RDONLY | O_CLOEXEC) : -1);
  // Still alive after the open, so the pid was its own.
  if (!vm || !vm->alive()) {
    kill();
    return;
  }
  if (!netns) throw_errno("open a VM's network namespace");
  const bool stuck = fs::exists(folder_ / kSavingMark);
  const bool fenced = is_fenced();
  const bool paused = !stuck && (fenced ? fs::exists(folder_ / kPausedMark) : vm->state(kGlance) == VmState::kPaused);
  attach(std::move(vm), std::move(netns), note->sizes);
  {
    const auto status = status_.lock();
    status->started = true;
    status->paused = paused;
    status->cut_off = fenced;
    status->saving = stuck ? Saving::kBrokenOff : Saving::kNo;
    status->held = fs::exists(folder_ / kHeldMark);
  }
  const std::scoped_lock turn(network_turn_);
  renew_entitlement();
  host_->networks().adopt(attachment(*running()));
  offer_roots();
}

void Machine::start(const Boot& boot, std::stop_token stop) {
  require_unfenced();
  make_folders(folder_);
  fs::remove(folder_ / kOffMark);
  unmark_disk(disk());
  const std::string earlier_boots = console();
  Undo end_vm([this] { kill(); });
  Link link = Link::create();
  auto vm = host_->driver().start({.id = id_,
                                   .folder = folder_,
                                   .disk = disk(),
                                   .cpus = boot.sizes.cpus,
                                   .memory = boot.sizes.memory,
                                   .netns = link.netns.get(),
                                   .tap = link.tap.get(),
                                   .restore = boot.restore,
                                   .will_be_saved = boot.will_be_saved},
                                  Deadline(kBootLimit, stop));
  attach(std::move(vm), std::move(link.netns), boot.sizes);
  link.tap.close();
  enforce();

  const auto started = running();
  if (const auto failure = failure_of([&] { introduce(*started->vm, *started->guest, boot, stop); })) {
    Deadline(kBootLimit, std::move(stop)).check("booting");
    const bool ended = started->vm->state(kGlance) == VmState::kEnded;
    // Of this boot alone, since a recovery judges the disk by them.
    const std::string last_words =
        printable(last_lines(gained_by(console(), earlier_boots) + started->vm->complaints(), 15));
    throw Error("boot_failed",
                fmt::format("the VM did not boot: {}\n{}",
                            ended ? "it ended before its daemon answered" : failure->cause, last_words),
                boot_remedy(host_->driver()));
  }
  write_file(folder_ / kVmNote, to_json(VmNote{.process = started->vm->process(), .sizes = boot.sizes}).dump());
  status_.lock()->started = true;
  end_vm.commit();
  offer_roots();
}

void Machine::save(const fs::path& folder, std::stop_token stop) {
  const Deadline deadline(kBootLimit, std::move(stop));
  const auto saved = require_running();
  saved->guest->sync(deadline);
  saved->guest->disconnect();
  const std::scoped_lock turn(pause_turn_);
  status_.lock()->paused = true;
  saved->vm->save(folder, deadline);
}

bool Machine::power_off(Duration patience) {
  if (!was_powered_off()) mark_off(false);
  const auto ending = running();
  if (!ending) return true;
  const auto failure = failure_of([&] {
    const Deadline deadline(patience);
    resume(deadline);
    ending->guest->halt(deadline);
  });
  if (failure) log::warning("{} did not halt cleanly: {}", id_, failure->cause);
  kill();
  mark_off(!failure);
  return !failure;
}

void Machine::kill() {
  if (const auto ending = running()) {
    collect_console(*ending->vm);
    ending->vm->kill();
    ending->guest->disconnect();
  }
  host_->driver().clear(id_);
  for (const std::string_view note : {kVmNote, kHeldMark, kSavingMark, kPausedMark}) fs::remove(folder_ / note);
  const std::scoped_lock turn(network_turn_);
  Status ended;  // let go outside the lock, since it may wait for a thread
  {
    const auto status = status_.lock();
    ended = std::exchange(*status, {.user_id = status->user_id});
  }
  host_->networks().release(fleet_, id_);
}

void Machine::pause() {
  require_unfenced();
  const std::scoped_lock turn(pause_turn_);
  require_running()->vm->pause(kCallLimit);
  set_paused(true, false);
}

void Machine::hold() {
  const std::scoped_lock turn(pause_turn_);
  if (status_.lock()->paused) return;
  const auto held = require_running();
  // First, since a VMM that is busy with its disk may pause after this call has given up.
  set_paused(false, true);
  held->vm->pause(kGlance * 5);
  set_paused(true, true);
  if (status_.lock()->started) held->guest->disconnect();
}

void Machine::resume(const Deadline& deadline) {
  require_unfenced();
  std::unique_lock turn(pause_turn_);
  const auto resumed = require_running();
  const bool is_paused = status_.lock()->paused;
  const bool was_running = !is_paused && resumed->vm->state(kGlance) == VmState::kRunning;
  if (!was_running) resumed->vm->resume(deadline);
  set_paused(false, false);
  turn.unlock();
  if (was_running) return;
  resumed->trust->try_afresh();
  if (const auto greeting = std::exchange(status_.lock()->greeting, nullptr))
    return greeting(*resumed->guest, deadline);
  resumed->guest->set_clock(deadline);
}

uint64_t Machine::bytes_written() const {
  const auto writer = running();
  if (!writer || !writer->vm->alive()) return 0;
  const std::string counters = read_file(fmt::format("/proc/{}/io", writer->vm->process().pid));
  constexpr std::string_view kLabel = "write_bytes: ";
  for (const std::string_view line : split(counters, '\n')) {
    if (line.starts_with(kLabel)) return parse_integer(line.substr(kLabel.size())).value_or(0);
  }
  return 0;
}

std::shared_ptr<Guest> Machine::guest() const {
  const Status status = status_.copy();
  const bool runs = status.started && !status.paused && !host_->is_fenced(status.user_id);
  return runs && status.running->vm->alive() ? status.running->guest : nullptr;
}

bool Machine::is_hung(Duration patience) const {
  const auto should_answer = [&] { return status_.copy().saving == Saving::kNo ? guest() : nullptr; };
  const auto asked = should_answer();
  // A pause may have come during the wait.
  if (!asked || !failure_of([&] { asked->ping(patience); }) || !should_answer()) return false;
  const auto silent = running();
  return silent && !waits_for_disk(*silent->vm);
}

std::optional<wire::Sizes> Machine::sizes() const {
  const auto now = running();
  return now ? std::optional(now->sizes) : std::nullopt;
}

VmState Machine::state(Duration patience) const {
  const auto now = running();
  if (!now) return VmState::kEnded;
  const auto as_wanted = [&] { return status_.lock()->paused ? VmState::kPaused : VmState::kRunning; };
  const auto is_saving = [&] { return status_.lock()->saving != Saving::kNo && now->vm->alive(); };
  if (is_fenced()) return now->vm->alive() ? VmState::kPaused : VmState::kEnded;
  if (is_saving()) return as_wanted();
  const VmState told = now->vm->state(patience);
  if (told == VmState::kUnknown && is_fenced()) return VmState::kPaused;
  return is_saving() || (told == VmState::kUnknown && waits_for_disk(*now->vm)) ? as_wanted() : told;
}

wire::MachineReport Machine::report(VmState state) const {
  const Status status = status_.copy();
  wire::MachineReport report{.id = id_, .state = std::string(name_of_state(state)), .disk = disk()};
  if (!status.running || state == VmState::kEnded) return report;
  report.pid = status.running->vm->process().pid;
  if (!status.started) report.state = "starting";
  return report;
}

bool Machine::poll() {
  const auto polled = running();
  if (!polled || is_fenced()) return false;
  const VmState now = polled->vm->state(kGlance);
  if (now != VmState::kUnknown) collect_console(*polled->vm);
  if (now == VmState::kOutOfSpace) hold();
  return now == VmState::kEnded;
}

std::string Machine::console() {
  if (const auto now = running()) collect_console(*now->vm);
  const std::scoped_lock turn(console_turn_);
  return read_file_if_present(folder_ / kConsoleLog).value_or("");
}

std::shared_ptr<const Machine::Running> Machine::require_running() const {
  if (auto now = running()) return now;
  throw Error("not_running", fmt::format("{} has no VM", id_));
}

void Machine::attach(std::unique_ptr<Vm> vm, Fd netns, const wire::Sizes& sizes) {
  const std::shared_ptr<Vm> shared = std::move(vm);
  auto guest = std::make_shared<Guest>([shared] { return shared->dial(); });
  status_.lock()->running = std::make_shared<const Running>(
      Running{shared, guest, std::move(netns), sizes, std::make_unique<GuestTrust>(guest, id_)});
}

void Machine::set_paused(bool paused, bool held) {
  bool was_paused = false;
  bool was_held = false;
  bool was_saving = false;
  {
    const auto status = status_.lock();
    was_paused = std::exchange(status->paused, paused);
    was_held = std::exchange(status->held, held);
    was_saving = std::exchange(status->saving, Saving::kNo) != Saving::kNo;
  }
  if (was_saving) fs::remove(folder_ / kSavingMark);
  if (was_paused && !paused) fs::remove(folder_ / kPausedMark);
  if (paused && !was_paused) failure_of([&] { write_file(folder_ / kPausedMark, ""); });
  // The mark only tells the next agent to resume the VM, so a disk too full for it is no reason to fail.
  if (held) failure_of([&] { write_file(folder_ / kHeldMark, ""); });
  if (was_held && !held) fs::remove(folder_ / kHeldMark);
}

void Machine::collect_console(Vm& vm) {
  if (is_fenced()) return;
  const std::scoped_lock turn(console_turn_);
  const std::string fresh = vm.take_console(kGlance);
  if (fresh.empty()) return;
  const auto failure = failure_of([&] {
    std::string log = read_file_if_present(folder_ / kConsoleLog).value_or("") + fresh;
    if (log.size() > kConsoleLimit) log.erase(0, log.size() - kConsoleLimit);
    write_file(folder_ / kConsoleLog, log);
  });
  if (failure) log::warning("the console of {} is lost: {}", id_, failure->cause);
}

std::string_view name_of_state(VmState state) {
  if (state == VmState::kRunning) return "running";
  if (state == VmState::kEnded) return "dead";
  return state == VmState::kUnknown ? "hung" : "paused";
}

bool has_running_vm(const fs::path& data) {
  return std::ranges::any_of(list_folder(data / kMachinesFolder), [&](const std::string& id) {
    const auto note = read_vm_note(data / kMachinesFolder / id);
    return note && Process::adopt(note->process);
  });
}

std::string new_machine_id() { return to_hex(random_bytes(16)); }

}  // namespace space::agent
