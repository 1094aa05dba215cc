#include "agent/gateway/decision_log.hpp"

#include <fcntl.h>

#include "support/base/fd.hpp"
#include "support/base/files.hpp"
#include "tests/kit/catch.hpp"

namespace space::gateway {
namespace {

TEST_CASE("an allowance lets through a burst and then its rate, and saves up no more than a burst") {
  Allowance allowance(20, 5);
  const auto taken_at = [&](Duration time) {
    int count = 0;
    while (allowance.take(Allowance::Time(time))) ++count;
    return count;
  };
  CHECK(taken_at(0s) == 20);
  CHECK(taken_at(1s) == 5);
  CHECK(taken_at(1h) == 20);
}

TEST_CASE("a full log replaces the older one and starts again") {
  const TemporaryFolder folder;
  const Fd log = Fd::open(folder.path() / "log", O_RDWR | O_CREAT | O_APPEND);
  const Fd older = Fd::open(folder.path() / "older", O_WRONLY | O_CREAT);
  for (const char letter : {'a', 'b'}) {
    write_all(log.get(), std::string(kLogBytes - 1, letter));
    rotate_if_full(log.get(), older.get());
    CHECK(fs::file_size(folder.path() / "log") == kLogBytes - 1);
    write_all(log.get(), "end");
    rotate_if_full(log.get(), older.get());
    CHECK(fs::file_size(folder.path() / "log") == 0);
    CHECK((read_file(folder.path() / "older") == std::string(kLogBytes - 1, letter) + "end"));
  }
}

}  // namespace
}  // namespace space::gateway
