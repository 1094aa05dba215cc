#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "agent/node/record.hpp"
#include "agent/wire/report.hpp"

namespace space::agent {

// One try at bringing a resource to its goal.
struct Attempt {
  Record record;
  Json secrets;
  std::stop_token stop;  // fires when another goal has replaced this one, or the agent is stopping
  std::function<void(std::string_view)> progress;
  // Replaces the record's facts, and returns once they are on the disk.
  std::function<void(Json)> remember;
  // The same for some keys of the facts, so that each layer keeps its own. Null removes a key.
  std::function<void(const Json& members)> note;
  // The facts as they are now. Those of `record` are as they were at the attempt's start.
  std::function<Json()> facts;
};

// Slow work has workers of its own, so that a build holds up no boot, and neither a boot nor another's server
// a delete or a change of policy. kBrief is for what takes milliseconds, and comes by the thousand.
enum class Lane { kQuick, kMachines, kBuilds, kLookups, kTransfers, kBrief };

// What a node has made for one id. The node makes one of the first four calls at a time, on a worker; the others may
// come from any thread at any moment.
class Resource {
 public:
  virtual ~Resource() = default;

  // At the agent's start: finds what an earlier agent made, and clears what it left half-made.
  virtual void adopt(const Record& /*record*/) {}
  // These two are safe to repeat, also after a kill at any point.
  virtual void reach(const Attempt& attempt) = 0;
  virtual void remove(const Record& record) = 0;
  // Work that the node does unasked, once wants_tending() has said so.
  virtual void tend(const Attempt& /*attempt*/) {}

  virtual bool wants_tending() { return false; }
  // Looks at the real things, and adds machines and faults. Changes nothing.
  virtual void inspect(const Record& /*record*/, wire::ResourceReport& /*report*/) {}
  // Where its next turn belongs, if not in its kind's lane. `goal` is null for tending. It must not block.
  virtual std::optional<Lane> lane(const wire::Goal* /*goal*/) { return std::nullopt; }
};

struct Kind {
  std::string name;
  Lane lane = Lane::kQuick;
  // Whether the next agent goes on with a goal that this one left unfinished. It has no secrets for it.
  bool resumes = true;
  // Throws for a spec that is malformed, before it is stored.
  std::function<void(const Json& spec)> check;
  std::function<std::shared_ptr<Resource>(const std::string& fleet, const std::string& id)> make;
  // Its resources come and go by the thousand, outside any apply. Their goals reach the disk within a second and not at
  // once, their tombstones last only as long as wire::kRequestLife requires, and a fleet's report leaves them out.
  bool fleeting = false;
};

}  // namespace space::agent
