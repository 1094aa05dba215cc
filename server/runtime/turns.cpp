#include "server/runtime/turns.hpp"

#include <fmt/core.h>

#include "support/base/error.hpp"

namespace space::server {

Undo Turns::take(const std::string& holder, const Deadline& deadline) {
  auto taken = taken_.lock();
  const auto has_its_share = [&] {
    const auto own = taken->by_holder.find(holder);
    return own != taken->by_holder.end() && own->second >= most_ - (most_ / 4);
  };
  const auto is_free = [&] { return taken->all < most_ && !has_its_share(); };
  if (!is_free() && !given_back_.wait_until(taken.hold(), deadline.stop(), deadline.end(), is_free)) {
    throw Error("busy",
                fmt::format("{} has too many {} under way", has_its_share() ? "this caller" : "the server", work_),
                "nothing was changed; try again");
  }
  ++taken->all;
  ++taken->by_holder[holder];
  return Undo([this, holder] { give_back(holder); });
}

void Turns::give_back(const std::string& holder) {
  const auto taken = taken_.lock();
  --taken->all;
  if (--taken->by_holder.at(holder) == 0) taken->by_holder.erase(holder);
  given_back_.notify_all();
}

}  // namespace space::server
