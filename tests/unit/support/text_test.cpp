#include "support/base/text.hpp"

#include "support/base/units.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

TEST_CASE("each spelling of a size means the same") {
  for (const char* text : {"512MiB", "512Mi", "512 MB", "512m", "0.5GiB", ".5 g", "524288KiB"}) {
    CHECK(Bytes::parse(text).text() == "512MiB");
  }
  CHECK(Bytes::parse("1.5GiB").text() == "1536MiB");
  CHECK(Bytes::mib(1536).rounded() == "1.5GiB");
}

TEST_CASE("a size without a unit or a number is refused") {
  CHECK(error_of([] { Bytes::parse("512"); }).remedy() == "write 512MiB");
  for (const char* text : {"", "MiB", "-1GiB", "1,5GiB", "1e3MiB", "1.2.3MiB", "5 parsecs", "99999999999TiB"}) {
    CHECK(error_of([&] { Bytes::parse(text); }).code() == "bad_size");
  }
}

TEST_CASE("durations add their parts and need units") {
  CHECK(parse_duration("1h30m") == 90min);
  CHECK(parse_duration("1.5s") == 1500ms);
  CHECK(error_of([] { parse_duration("30"); }).code() == "bad_duration");
  CHECK(format_duration(192s) == "3m12s");
}

TEST_CASE("printable text cannot drive a terminal") {
  CHECK(printable("\x1b[2J\xc2\x9b a\r\nb\rc\t\xc3\xa9\xff") == "\\x1b[2J\\xc2\\x9b a\nb\\x0dc\t\xc3\xa9\\xff");
}

TEST_CASE("the last lines leave out the final line break") {
  CHECK(last_lines("a\nb\nc\n", 2) == "b\nc");
  CHECK(last_lines("a", 2) == "a");
}

}  // namespace
}  // namespace space::test
