#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "guest/daemon/child.hpp"
#include "guest/protocol/lifecycle.hpp"

namespace space::guest {

namespace task {
constexpr std::string_view kFreeze = "task.freeze";  // LIMIT_MS
constexpr std::string_view kThaw = "task.thaw";
}  // namespace task

// The two tasks. The first writes a byte once the disk is frozen, waits for the end of its stdin or for its limit,
// thaws the disk, and writes an encoded Thawed.
void freeze_for_a_time(const std::vector<std::string>& arguments);
void thaw_disk(const std::vector<std::string>& arguments);
// Freezes the disk for good.
void freeze_disk();

// Freezes the root file system for a disk snapshot. One child does all that waits for the disk, and keeps the time
// limit itself. If something kills that child, another thaws the disk.
class Freezer {
 public:
  explicit Freezer(Cgroups& cgroups);

  Bell& changed() { return changed_; }

  // Does nothing if the last freeze had that id.
  void freeze(const Freeze& request);
  // False while it flushes. Throws "freeze_failed".
  bool is_frozen(const std::string& id) const;
  void thaw(const std::string& id);
  // Nothing until it has thawed.
  std::optional<Thawed> outcome(const std::string& id) const;

 private:
  struct Run {
    Buffer out;
    Buffer err;
    Child::Handle child;
    bool called_off = false;
  };

  std::unique_ptr<Run> start(std::string_view task, std::vector<std::string> arguments);
  std::optional<Thawed> told() const;
  // Whether a kill may have left the disk frozen.
  bool needs_rescue() const;
  void rescue();

  Cgroups* cgroups_;
  Bell changed_;
  std::string id_;
  std::unique_ptr<Run> freeze_;
  std::unique_ptr<Run> rescue_;
  Timer rescue_due_;
};

}  // namespace space::guest
