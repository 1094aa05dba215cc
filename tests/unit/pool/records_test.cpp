#include "agent/node/records.hpp"

#include <atomic>
#include <ctime>
#include <thread>

#include "support/base/files.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using agent::Record;
using agent::Records;

void put(Records& records, const Record& record) {
  records.update({record.goal.id}, [&](size_t, Record& stored) {
    stored = record;
    return true;
  });
}

TEST_CASE("a claim's tombstone goes once no request can be late, and another's stays") {
  const TemporaryFolder folder;
  Records records(folder.path() / "records");
  const auto bury = [&](const std::string& id, int64_t age, bool fleeting) {
    put(records, {.goal = {.id = id, .absent = true},
                  .accepted = std::time(nullptr) - age,
                  .finished = true,
                  .fleeting = fleeting});
  };
  bury("old-claim", 60, true);
  bury("new-claim", 0, true);
  bury("old-sandbox", 60, false);
  records.purge(Records::Residue::kPlain);
  CHECK(records.find("old-claim"));
  records.purge(Records::Residue::kFleeting);
  const Records reopened(folder.path() / "records");
  CHECK_FALSE(reopened.find("old-claim"));
  CHECK(reopened.find("new-claim"));
  CHECK(reopened.find("old-sandbox"));
}

TEST_CASE("what is written while the log is compacted is in the new log") {
  const TemporaryFolder folder;
  Records records(folder.path() / "records");
  std::atomic<int> compactions = 0;
  size_t written = 0;
  {
    const std::jthread compactor([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); ++compactions) records.purge(Records::Residue::kNone);
    });
    for (; compactions < 3 && written < 5000; ++written) {
      put(records, {.goal = {.id = std::to_string(written)}, .fleeting = true});
    }
  }
  CHECK(Records(folder.path() / "records").ids_of(std::nullopt).size() == written);
}

}  // namespace
}  // namespace space::test
