#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/wire/recipe.hpp"
#include "support/base/codec.hpp"
#include "support/base/units.hpp"

// What the control plane asks of a node. The agent stores goals as they are, so fields may be added but never changed.
namespace space::wire {

struct Sizes {
  int cpus = 1;
  Bytes memory;
  Bytes disk;
  SPACE_FIELDS(cpus, memory, disk)
  bool operator==(const Sizes&) const = default;
};

enum class RunState { kRunning, kPaused, kStopped };
constexpr auto enum_names(RunState /*unused*/) { return std::array{"running", "paused", "stopped"}; }

enum class Isolation { kAny, kKvm };
constexpr auto enum_names(Isolation /*unused*/) { return std::array{"any", "kvm"}; }

// The recipe and the disk's size never change under one id.
struct TemplateSpec {
  Recipe recipe;
  Sizes sizes;
  std::vector<std::string> policies;  // ids of egress resources, for the build alone
  SPACE_FIELDS(recipe, sizes, policies)
};

struct MachineSpec {
  std::string template_id;
  Sizes sizes;  // the disk is no smaller than the template's
  Environment env;
  std::vector<std::string> policies;  // ids of egress resources; with none, no network
  Isolation isolation = Isolation::kAny;
  SPACE_FIELDS(template_id, sizes, env, policies, isolation)
  bool operator==(const MachineSpec&) const = default;
};

// The template and the disk's size never change under one id. A change of CPUs or memory boots the same disk again.
struct SandboxSpec {
  MachineSpec machine;
  RunState state = RunState::kRunning;
  std::string hostname;
  SPACE_FIELDS(machine, state, hostname)
};

// Any of it may change under one id: members that no longer fit are replaced one by one.
struct PoolSpec {
  MachineSpec machine;
  int warm = 0;
  int max = 0;
  SPACE_FIELDS(machine, warm, max)
};

// A state for the node to reach, not a call. Sending one again is safe, and mends what has drifted.
struct Goal {
  std::string kind;  // "credential", "egress", "template", "sandbox" or "pool"
  std::string id;    // 8 to 40 of a-z, 0-9 and "-", starting with a letter; never used again after a delete
  std::string address;
  int64_t generation = 0;  // the node refuses one lower than it has seen for this id, with "stale_goal"
  bool absent = false;
  Json spec;            // CredentialSpec, policy::Policy, TemplateSpec, SandboxSpec or PoolSpec. Null if absent.
  Json secrets;         // for this attempt alone, such as a registry's login: never stored or logged
  std::string restore;  // for a new sandbox: the id of the KeptDisk that it starts from
  std::string memo;     // the control plane's own, which the node keeps unread for `space import`
  std::map<std::string, int64_t> along_with;  // by id: the generations that others reach in the same apply
  SPACE_FIELDS(kind, id, address, generation, absent, spec, secrets, restore, memo, along_with)
};

// Goals that do not depend on each other.
struct GoalBatch {
  std::vector<Goal> goals;
  SPACE_FIELDS(goals)
};

struct Failure {
  std::string code;
  std::string cause;  // printable; may run over several lines
  std::string remedy;
  SPACE_FIELDS(code, cause, remedy)
};

// One line of the reply to a batch. Each goal ends with one event that is `done`.
struct GoalEvent {
  std::string id;        // empty in a heartbeat
  std::string progress;  // one printable line
  bool done = false;
  std::optional<Failure> failure;
  SPACE_FIELDS(id, progress, done, failure)
};

}  // namespace space::wire
