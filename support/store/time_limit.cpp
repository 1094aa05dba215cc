#include "support/store/time_limit.hpp"

#include <fmt/core.h>

#include <thread>

#include "support/base/error.hpp"
#include "support/base/units.hpp"

namespace space::store {

void within(const Deadline& deadline, const std::string& code, const std::string& who,
            const std::function<void(const std::stop_token&)>& work) {
  const Duration limit = std::chrono::round<std::chrono::seconds>(deadline.remaining());
  const std::stop_source over;
  const std::stop_callback pass_on(deadline.stop(), [source = over]() mutable { source.request_stop(); });
  const std::jthread timer([time = deadline.remaining(), source = over](const std::stop_token& done) mutable {
    Deadline(time, done).pause(time);
    source.request_stop();
  });
  try {
    work(over.get_token());
  } catch (const Error& error) {
    if (error.code() != "cancelled" || deadline.stop().stop_requested()) throw;
    throw Error(code, fmt::format("{} has not answered in {}", who, format_duration(limit)));
  }
}

}  // namespace space::store
