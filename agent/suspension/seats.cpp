#include "agent/suspension/seats.hpp"

#include "support/base/error.hpp"
#include "support/base/undo.hpp"

namespace space::agent {

Seats::Seat Seats::take(const std::string& subject, const std::stop_token& stop) {
  auto taken = taken_.lock();
  freed_.wait(taken.hold(), stop, [&] { return has_free(*taken, subject); });
  if (stop.stop_requested()) throw Error("cancelled", "the transfer was cancelled");
  ++(*taken)[subject];
  return seat_at(subject);
}

Seats::Seat Seats::try_take(const std::string& subject) {
  const auto taken = taken_.lock();
  if (!has_free(*taken, subject)) return nullptr;
  ++(*taken)[subject];
  return seat_at(subject);
}

bool Seats::has_free(const std::string& subject) const { return has_free(*taken_.lock(), subject); }

bool Seats::has_free(const Taken& taken, const std::string& subject) const {
  const auto found = taken.find(subject);
  return found == taken.end() || found->second < each_;
}

Seats::Seat Seats::seat_at(const std::string& subject) {
  return std::make_shared<Undo>([this, subject] {
    if (const auto taken = taken_.lock(); --taken->at(subject) == 0) taken->erase(subject);
    freed_.notify_all();
  });
}

}  // namespace space::agent
