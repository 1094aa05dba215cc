#include "agent/node/records.hpp"

#include "support/base/files.hpp"
#include "support/base/text.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using agent::Record;
using agent::Records;
using Ids = std::vector<std::string>;

void put(Records& records, const std::string& id, int64_t generation) {
  records.update({id}, [&](size_t, Record& record) {
    record = {.fleet = "f", .goal = {.id = id, .generation = generation}};
    return true;
  });
}

TEST_CASE("the last record for an id is the one that is read back, however many came before") {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "records";
  {
    Records records(path);
    put(records, "quiet", 1);
    for (int generation = 1; generation <= 3000; ++generation) put(records, "busy", generation);
  }
  const Records records(path);
  CHECK(records.ids_of("f") == Ids{"busy", "quiet"});
  CHECK(records.find("busy")->goal.generation == 3000);
  CHECK(split(read_file(path), '\n').size() < 1100);
}

TEST_CASE("a record torn at any byte is dropped, and the log goes on") {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "records";
  Records first(path);
  put(first, "a", 1);
  const size_t whole = fs::file_size(path);
  put(first, "b", 1);
  const std::string log = read_file(path);

  for (size_t size = whole; size < log.size(); size += 7) {
    write_file(path, log.substr(0, size));
    Records reopened(path);
    put(reopened, "c", 1);
    CHECK(Records(path).ids_of("f") == Ids{"a", "c"});
  }
}

TEST_CASE("a damaged or newer log is refused and left as it is") {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "records";
  write_file(path, "{\"format\":1}\nnonsense\n");
  CHECK_THAT(error_of([&] { Records{path}; }).cause(), contains("records:2: "));
  write_file(path, "{\"format\":2}\n");
  CHECK(error_of([&] { Records{path}; }).code() == "newer_format");
  CHECK(read_file(path) == "{\"format\":2}\n");
}

}  // namespace
}  // namespace space::test
