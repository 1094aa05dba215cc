#pragma once

#include <atomic>
#include <functional>

#include "agent/storage/store.hpp"
#include "agent/wire/snapshots.hpp"
#include "support/base/deadline.hpp"
#include "support/base/undo.hpp"

namespace space::agent {

// Keeps snapshots from filling a node's store. Any thread may call it. Its calls throw "store_full".
class StoreFloor {
 public:
  explicit StoreFloor(Store& store) : store_(&store) {}

  // What a snapshot leaves free. One that the node can do without stops short of where kept disks are given up.
  Bytes floor(wire::Trigger trigger) const;
  // Sets room aside for writing that cannot be stopped, as long as the result lives.
  [[nodiscard]] Undo promise(wire::Trigger trigger, Bytes size);
  // Runs work that writes to the store, and stops it at the floor.
  void within(wire::Trigger trigger, const Deadline& deadline, const std::function<void(const Deadline&)>& work) const;

 private:
  [[noreturn]] void throw_full(wire::Trigger trigger) const;

  Store* store_;
  std::atomic<uint64_t> promised_ = 0;
};

}  // namespace space::agent
