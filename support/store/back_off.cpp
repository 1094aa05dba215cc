#include "support/store/back_off.hpp"

#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::store {

bool BackOff::pause() {
  const int share = static_cast<unsigned char>(random_bytes(1)[0]);
  const bool goes_on = tries_left_-- > 0 && deadline_.pause(pause_ / 2 + pause_ * share / 512);
  if (deadline_.stop().stop_requested()) throw Error("cancelled", "the request was cancelled");
  pause_ *= 2;
  return goes_on;
}

}  // namespace space::store
