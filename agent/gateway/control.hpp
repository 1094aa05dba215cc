#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "agent/wire/terms.hpp"
#include "support/base/codec.hpp"

// What an agent and a gateway say to each other: a line of JSON each way, in turn, on a Unix stream socket.
// Requests hold secrets, so neither side logs or stores one.
namespace space::gateway {

// Raised when a gateway of the last release would not enforce all that it is sent. It is then replaced.
constexpr int kControlVersion = 3;
constexpr size_t kMaxControlLine = 64 << 20;

// The descriptors that a gateway starts with. Its log is its stderr, which it must be able to read too.
constexpr int kControlListenerFd = 3;
constexpr int kOlderLogFd = 4;

enum class Operation {
  kServe,  // with the TCP and UDP listeners attached, or with none to change only the terms
  kDrop,
  kDescribe,
  kList,
  kConfigure,  // only to give it `settings`
};
constexpr auto enum_names(Operation /*unused*/) { return std::array{"serve", "drop", "describe", "list", "configure"}; }

// What the agent knows a VM's listeners and terms by. The gateway only repeats it.
struct Stamp {
  uint64_t netns = 0;
  std::string policies;  // stands for all of its terms
  SPACE_FIELDS(netns, policies)
  bool operator==(const Stamp&) const = default;
};

struct Request {
  int version = kControlVersion;
  Operation operation = Operation::kList;
  std::string id;  // of the VM
  Stamp stamp;
  wire::Terms terms;
  // With any operation, and taken before it. A gateway that has had none refuses the TLS that it would have to end.
  std::optional<wire::Settings> settings;
  std::string settings_stamp;  // what the agent knows `settings` by
  SPACE_FIELDS(version, operation, id, stamp, terms, settings, settings_stamp)
};

// Sent once the request holds.
struct Reply {
  std::string error;
  std::map<std::string, Stamp> served;  // by id: all VMs for "list", else the one that was named, if it is served
  size_t count = 0;                     // of all VMs
  std::string settings_stamp;           // of the settings that it has, or empty
  SPACE_FIELDS(error, served, count, settings_stamp)
};

}  // namespace space::gateway
