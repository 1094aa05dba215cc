#include "guest/daemon/process_table.hpp"

#include <algorithm>
#include <tuple>

#include "guest/daemon/process.hpp"
#include "guest/daemon/service.hpp"
#include "guest/protocol/files.hpp"
#include "support/base/error.hpp"

namespace space::guest {
namespace {

constexpr size_t kMaxCommands = 256;
// So that a guest that is full of commands can still be copied from and halted.
constexpr size_t kExtraForTasks = 16;
// A caller that is alive names its process more often than this.
constexpr Duration kSilenceOfTheDead = 1min;
constexpr Duration kLongestLinger = 30s;

void check_id(const std::string& id) {
  check_name(id, "a process's id");
  if (id.starts_with(kServicePrefix)) throw Error("bad_request", "only a service may have such an id");
}

void check_command(const Start& start) {
  if (!start.task.empty() || start.argv.empty()) throw Error("bad_request", "there is no command to run");
}

Role role_of(const std::string& name) {
  if (name.empty()) return Role::kCommand;
  if (name == task::kFile) return Role::kFileTask;
  return name == task::kPack || name == task::kUnpack ? Role::kCopy : Role::kOwnTask;
}

[[noreturn]] void throw_gone() {
  throw Error("no_such_process", "the command is gone: the sandbox restarted, or nobody read from it for too long");
}

template <typename Derived>
Derived& as(Entry& entry) {
  auto* derived = dynamic_cast<Derived*>(&entry);
  if (derived == nullptr) throw_gone();
  return *derived;
}

}  // namespace

ProcessTable::ProcessTable(Cgroups& cgroups) : cgroups_(&cgroups), sweep_([this] { sweep_lingering(); }) {}

void ProcessTable::start(const Start& start) {
  check_id(start.id);
  if (start.task.empty()) check_command(start);
  if (named_.contains(start.id)) return;
  const Role role = role_of(start.task);
  require_room(role);
  add(start.id, std::make_unique<Process>(role, start, *cgroups_), start.lease_ms);
  if (start.task != task::kHalt) return;
  for (const auto& [id, entry] : named_) {
    if (entry->role() == Role::kService) as<Service>(*entry).retire();
  }
}

void ProcessTable::spawn(const Spawn& spawn) {
  const std::string& id = spawn.start.id;
  check_id(id);
  check_command(spawn.start);
  if (!spawn.tag.empty()) check_name(spawn.tag, "a tag");
  if (spawn.input.size() > kChunkSize) throw Error("bad_request", "there is too much input for one call");
  if (named_.contains(id)) return;
  if (spawn.input.size() > Buffer().room()) throw Error("busy", "the sandbox holds too much unread input");
  require_room(Role::kCommand);
  forget_oldest_exited();

  auto command = std::make_unique<Command>(Role::kCommand, spawn.start, spawn.tag, [this, id] {
    named_.at(id)->lease(Duration(kKeepExitedMs), [this, id] { release(id); });
  });
  command->run(spawn.start, *cgroups_);
  command->input().take(spawn.input, spawn.last);
  add(id, std::move(command), 0);
}

void ProcessTable::start_service(StartService request) {
  const std::string id = std::string(kServicePrefix) + request.name;
  check_name(id, "a service's id");
  check_command(request.start);
  if (named_.contains(id)) return;
  require_room(Role::kService);
  request.start.id = id;
  add(id, std::make_unique<Service>(std::move(request), sandbox_env_, *cgroups_), 0);
}

void ProcessTable::connect(const Connect& request) {
  check_id(request.id);
  if (named_.contains(request.id)) return;
  require_room(Role::kConnection);
  add(request.id, std::make_unique<Connection>(request.port), request.lease_ms);
}

Entry& ProcessTable::find(const std::string& id) {
  const auto found = named_.find(id);
  if (found == named_.end()) throw_gone();
  found->second->renew_lease();
  return *found->second;
}

Command& ProcessTable::find_command(const std::string& id) { return as<Command>(find(id)); }

Connection& ProcessTable::find_connection(const std::string& id) { return as<Connection>(find(id)); }

void ProcessTable::release(const std::string& id) {
  if (id.starts_with(kServicePrefix)) return;
  auto gone = named_.extract(id);
  if (!gone) return;
  if (gone.mapped()->role() != Role::kOwnTask) ++changes_;
  if (!gone.mapped()->lingers()) return;
  gone.mapped()->changed().ring();
  gone.mapped()->lease(kLongestLinger, [] {});
  lingering_.push_back(std::move(gone.mapped()));
  if (lingering_.size() == 1) sweep_.set(0ms);
}

ProcessList ProcessTable::list() const {
  std::vector<const Command*> commands;
  for (const auto& [id, entry] : named_) {
    if (const auto* command = dynamic_cast<const Command*>(entry.get())) commands.push_back(command);
  }
  std::ranges::sort(commands, {}, &Command::serial);
  ProcessList list;
  for (const Command* command : commands) list.processes.push_back(command->info());
  return list;
}

Activity ProcessTable::activity() const {
  Activity activity{.changes = changes_, .work_us = cgroups_->workload_time()};
  for (const auto& [id, entry] : named_) {
    if (!entry->running()) continue;
    if (entry->role() == Role::kCommand) ++activity.commands;
    if (entry->role() == Role::kConnection) ++activity.connections;
    if (entry->role() == Role::kCopy || entry->role() == Role::kFileTask) ++activity.transfers;
  }
  return activity;
}

void ProcessTable::add(const std::string& id, std::unique_ptr<Entry> entry, uint64_t lease_ms) {
  if (entry->role() != Role::kOwnTask) ++changes_;
  if (lease_ms != 0) entry->lease(from_milliseconds(lease_ms), [this, id] { release(id); });
  named_.emplace(id, std::move(entry));
}

bool ProcessTable::make_room(std::initializer_list<Role> roles, size_t limit) {
  const auto counts = [&](const Entry& entry) {
    return std::ranges::find(roles, entry.role()) != roles.end() && entry.takes_room();
  };
  if (named_.size() < limit) return true;
  auto count =
      static_cast<size_t>(std::ranges::count_if(named_, [&](const auto& each) { return counts(*each.second); }));
  for (auto next = named_.begin(); next != named_.end() && count >= limit;) {
    const auto& [id, entry] = *next++;
    if (!counts(*entry) || entry->running() || entry->unnamed_for() <= kSilenceOfTheDead) continue;
    release(std::string(id));
    --count;
  }
  return count < limit;
}

void ProcessTable::require_room(Role role) {
  const auto refusal = [](const char* code, size_t limit, const char* what) {
    return Error(code, "the sandbox already has " + std::to_string(limit) + " " + what);
  };
  if (role == Role::kConnection) {
    if (make_room({role}, kMaxConnections - std::min(kMaxConnections, lingering_.size()))) return;
    throw refusal("too_many_connections", kMaxConnections, "connections to its ports");
  }
  if (role == Role::kFileTask) {
    if (!make_room({role}, kMaxFileTasks)) throw refusal("busy", kMaxFileTasks, "file operations and watches");
  } else if (role == Role::kService) {
    const auto is_service = [](const auto& each) { return each.second->role() == Role::kService; };
    if (std::cmp_less(std::ranges::count_if(named_, is_service), kMaxServices)) return;
    throw refusal("too_many_processes", kMaxServices, "services");
  } else if (!make_room({Role::kCommand, Role::kCopy, Role::kOwnTask},
                        kMaxCommands + (role == Role::kCommand ? 0 : kExtraForTasks))) {
    throw refusal("too_many_processes", kMaxCommands, "commands");
  }
}

// First those that no reader is on its way through, and of them the one that nobody has named for longest.
void ProcessTable::forget_oldest_exited() {
  if (named_.size() < kMaxExited) return;
  std::vector<std::tuple<bool, Clock::time_point, const std::string*>> exited;
  for (const auto& [id, entry] : named_) {
    if (entry->role() != Role::kCommand || entry->takes_room()) continue;
    exited.emplace_back(static_cast<const Command&>(*entry).has_reader(), entry->last_named(), &id);
  }
  while (exited.size() >= kMaxExited) {
    const auto oldest = std::ranges::min_element(exited);
    release(std::string(*std::get<2>(*oldest)));
    exited.erase(oldest);
  }
}

void ProcessTable::sweep_lingering() {
  std::erase_if(lingering_,
                [](const auto& entry) { return !entry->lingers() || entry->unnamed_for() > kLongestLinger; });
  if (!lingering_.empty()) sweep_.set(1s);
}

}  // namespace space::guest
