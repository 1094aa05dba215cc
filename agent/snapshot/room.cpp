#include "agent/snapshot/room.hpp"

#include <fmt/core.h>

#include "agent/node/workers.hpp"
#include "support/base/error.hpp"

namespace space::agent {

using wire::Trigger;

Bytes StoreFloor::floor(Trigger trigger) const {
  const bool is_needed = trigger == Trigger::kTransfer || trigger == Trigger::kRecovery;
  return is_needed ? store_->reserve() : Bytes(store_->reserve().count() * 5 / 2);
}

Undo StoreFloor::promise(Trigger trigger, Bytes size) {
  const auto take_back = [this, size] { promised_ -= size.count(); };
  const uint64_t all = promised_ += size.count();
  Undo if_refused(take_back);
  try {
    store_->require_room(Bytes(all + floor(trigger).count() - store_->reserve().count()));
  } catch (const Error& error) {
    if (error.code() != "store_full") throw;
    throw_full(trigger);
  }
  if_refused.commit();
  return Undo(take_back);
}

void StoreFloor::within(Trigger trigger, const Deadline& deadline,
                        const std::function<void(const Deadline&)>& work) const {
  std::stop_source give_up;
  const std::stop_callback pass_on(deadline.stop(), [&] { give_up.request_stop(); });
  const auto look = [&] {
    if (store_->free_space_soon() < floor(trigger)) give_up.request_stop();
  };
  const std::jthread watch = repeat_every(20ms, look);
  try {
    const Deadline watched(deadline.remaining(), give_up.get_token());
    work(watched);
    look();
    watched.check("taking a checkpoint");
  } catch (const Error& error) {
    if (error.code() != "cancelled" || deadline.stop().stop_requested()) throw;
    throw_full(trigger);
  }
}

void StoreFloor::throw_full(Trigger trigger) const {
  throw Error("store_full",
              fmt::format("the snapshot does not fit in the node's store, where it must leave {} in reserve",
                          floor(trigger).rounded()),
              "remove snapshots, or delete sandboxes");
}

}  // namespace space::agent
