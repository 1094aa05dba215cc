#include "server/runtime/paths.hpp"

#include <string>

#include "server/api/streams/byte_range.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using namespace std::string_literals;

TEST_CASE("a path may not climb above where it starts, or hold a NUL") {
  for (const std::string& path : {".."s, "/.."s, "../a"s, "a/../.."s, "/a/./../../b"s, "//..//a"s, "./../work/a"s, ""s,
                                  "a\0b"s, std::string(4096, 'a')}) {
    CAPTURE(path);
    CHECK(error_of([&] { server::check_path(path); }).code() == "bad_path");
  }
  for (const char* path : {".", "/", "a/..", "/a/b/../../c", "..a", "a..", "...", "%2e%2e/a", "..\\a"}) {
    CAPTURE(path);
    CHECK_NOTHROW(server::check_path(path));
  }
}

// "OFFSET+LENGTH" in a file of 100 bytes.
std::string range_in_100(std::string_view header) {
  const auto part = server::parse_range(header);
  if (!part) return "all";
  const guest::FileRange range =
      guest::range_of({.offset = part->offset, .length = part->length, .from_end = part->from_end}, 100);
  return std::to_string(range.offset) + "+" + std::to_string(range.length);
}

TEST_CASE("one range of bytes is read, and any other Range is passed over") {
  CHECK(range_in_100("bytes=0-0") == "0+1");
  CHECK(range_in_100("Bytes=10-19") == "10+10");
  CHECK(range_in_100("bytes=90-") == "90+10");
  CHECK(range_in_100("bytes=-30") == "70+30");
  CHECK(range_in_100("bytes=-300") == "0+100");
  CHECK(range_in_100("bytes=5-99999999999999999999999") == "5+95");
  CHECK(range_in_100("bytes=100-") == "100+0");
  CHECK(range_in_100("bytes=-0") == "100+0");
  for (const char* other :
       {"", "bytes=", "bytes=-", "bytes=9-3", "bytes=0-1,5-6", "lines=1-2", "bytes=+1-2", "bytes=a-"}) {
    CAPTURE(other);
    CHECK(range_in_100(other) == "all");
  }
}

}  // namespace
}  // namespace space::test
