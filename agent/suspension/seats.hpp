#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <stop_token>
#include <string>

#include "support/base/guarded.hpp"

namespace space::agent {

// Lets so many at a time work on each subject, so that one which is stuck holds up no other. Any thread may call it.
class Seats {
 public:
  // Taken until its last copy is dropped, which must be before the Seats are.
  using Seat = std::shared_ptr<void>;

  explicit Seats(size_t each) : each_(each) {}

  // Throws "cancelled" after a stop.
  Seat take(const std::string& subject, const std::stop_token& stop);
  // Null if there is none.
  Seat try_take(const std::string& subject);
  bool has_free(const std::string& subject) const;

 private:
  using Taken = std::map<std::string, size_t>;

  bool has_free(const Taken& taken, const std::string& subject) const;
  Seat seat_at(const std::string& subject);

  size_t each_;
  Guarded<Taken> taken_;
  std::condition_variable_any freed_;
};

}  // namespace space::agent
