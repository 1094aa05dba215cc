#include <array>
#include <string>
#include <vector>

#include "server/e2b/guest_json.hpp"
#include "server/e2b/usage.hpp"
#include "server/e2b/wire/form.hpp"
#include "server/e2b/wire/frames.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

namespace e2b = server::e2b;
using namespace std::string_literals;

// It comes a byte at a time.
e2b::Body body_of(std::string bytes) {
  return [bytes = std::move(bytes), at = size_t{0}](std::span<char> buffer) mutable {
    return at < bytes.size() ? bytes.copy(buffer.data(), 1, at++) : 0;
  };
}

std::string all_of(const e2b::Body& body) {
  std::string all;
  std::array<char, 64> buffer{};
  while (const size_t count = body(buffer)) all.append(buffer.data(), count);
  return all;
}

TEST_CASE("a frame is read up to the limit, and a longer one is refused by its length alone") {
  CHECK(e2b::read_frame(body_of("\0\0\0\0\2{}more"s)) == "{}");
  CHECK(e2b::read_frame(body_of("")) == std::nullopt);
  CHECK(error_of([] { e2b::read_frame(body_of("\0\0\x40\0\0"s)); }).cause() == "the request ends inside a frame");
  CHECK(error_of([] { e2b::read_frame(body_of("\0\0\x40\0\1"s)); }).code() == "too_large");
}

TEST_CASE("a form's parts have their names unescaped, and one that is cut short never ends") {
  e2b::FormReader form("multipart/form-data; boundary=\"b\"",
                       body_of("--b\r\nContent-Disposition: form-data; name=file; filename=\"a;/\\\"b%22\"\r\n\r\n"
                               "one\r\n--\r\n--b\r\n\r\nhalf"));
  const e2b::Body content = std::bind_front(&e2b::FormReader::read, &form);

  CHECK(form.next().value().file_name == "a;/\"b\"");
  CHECK(all_of(content) == "one\r\n--");
  CHECK(form.next().value().name.empty());
  CHECK(error_of([&] { all_of(content); }).cause() == "the form ends before its last boundary");
}

TEST_CASE("gzip may be several files, and must be whole") {
  const std::string packed = "\x1f\x8b\x08\0\0\0\0\0\0\x03\x4b\x04\0\x43\xbe\xb7\xe8\x01\0\0\0"s;

  CHECK(all_of(e2b::gunzipped(body_of(packed + packed))) == "aa");
  for (const std::string& damaged : {""s, packed.substr(0, packed.size() - 1), packed + "more"}) {
    CHECK(error_of([&] { all_of(e2b::gunzipped(body_of(damaged))); }).code() == "bad_request");
  }
}

TEST_CASE("the start of a character waits for its end, or for the command's") {
  e2b::OutputEvents events(false);
  const auto printed = [&](const std::string& bytes, std::optional<guest::Exit> exit = {}) {
    return Json(events.of({.pieces = {{guest::Piece::kStdout, bytes}}, .exit = exit})).dump();
  };

  CHECK(printed("a\xe2") == R"([{"data":{"stdout":"YQ=="}}])");
  CHECK(printed("\x82") == "[]");
  CHECK(printed("\xac") == R"([{"data":{"stdout":"4oKs"}}])");
  CHECK(printed("\xe2", guest::Exit()) == R"([{"data":{"stdout":"4g=="}}])");
}

TEST_CASE("a guest's usage is read from what it prints, and a lie stays within bounds") {
  const std::string memory = "MemTotal: 100 kB\nMemAvailable: 60 kB\nCached: 10 kB\n";
  const Json usage = e2b::read_usage("cpu  0 0 0 0 0 0 0 0\ncpu  1 0 0 3 0 0 0 0\n" + memory + "disk 4096 10 7", 1, 0);
  CHECK(Json::array({usage["cpuUsedPct"], usage["memUsed"], usage["diskUsed"]}) == Json::array({25.0, 40960, 12288}));

  const Json lie = e2b::read_usage(
      "cpu 9 0 0 0 0 0 0 0\ncpu 0 0 0 99 0 0 0 0\n" + memory + "disk 9223372036854775807 9223372036854775807 -1", 1, 0);
  CHECK(Json::array({lie["cpuUsedPct"], lie["diskUsed"]}) == Json::array({0.0, int64_t{1} << 60}));
  CHECK(error_of([&] { e2b::read_usage(memory, 1, 0); }).code() == "bad_guest");
}

}  // namespace
}  // namespace space::test
