#include <pthread.h>

#include <cstdint>
#include <ctime>

namespace {

constexpr int64_t kSecond = 1'000'000'000;

int64_t nanoseconds_in(const timespec& time) { return (time.tv_sec * kSecond) + time.tv_nsec; }

int64_t now_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return nanoseconds_in(now);
}

}  // namespace

// g++ 12's ThreadSanitizer does not know the call by which std::timed_mutex locks, so this makes one that it knows.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved
extern "C" int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock, const timespec* end) noexcept {
  const int64_t real_end = nanoseconds_in(*end) - now_on(clock) + now_on(CLOCK_REALTIME);
  const timespec converted{.tv_sec = real_end / kSecond, .tv_nsec = real_end % kSecond};
  return pthread_mutex_timedlock(mutex, &converted);
}
