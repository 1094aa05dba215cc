#include "cli/exec/copy.hpp"

#include "tests/kit/catch.hpp"

namespace space::cli {
namespace {

TEST_CASE("a side of a copy is in a sandbox if a colon comes before any slash") {
  CHECK(Location::parse("sandbox.dev:/a:b") == Location{"sandbox.dev", "/a:b"});
  CHECK(Location::parse("sandbox.dev:") == Location{"sandbox.dev", "."});
  CHECK(Location::parse(R"(sandbox.dev["a/b:\"c"]:d)") == Location{R"(sandbox.dev["a/b:\"c"])", "d"});
  for (const char* local : {"notes.txt", "./a:b", "/tmp/12:30", ":a"}) {
    CHECK(Location::parse(local) == Location{std::nullopt, local});
  }
}

}  // namespace
}  // namespace space::cli
