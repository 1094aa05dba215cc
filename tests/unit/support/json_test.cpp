#include "support/base/codec.hpp"
#include "support/base/units.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

enum class Colour { kRed, kGreen };
constexpr auto enum_names(Colour /*unused*/) { return std::array{"red", "green"}; }

struct Crate {
  std::string name = "unnamed";
  Colour colour = Colour::kRed;
  std::optional<Bytes> size;
  std::vector<uint16_t> ports;
  std::map<std::string, bool> flags;
  SPACE_FIELDS(name, colour, size, ports, flags)
};

TEST_CASE("equal JSON values have one spelling") {
  CHECK(Json::parse(R"({"b": [1, 2.5, null], "a": {}, "c": 1, "c": true})").dump() ==
        R"({"a":{},"b":[1,2.5,null],"c":true})");
}

TEST_CASE("any bytes make valid JSON") {
  CHECK(Json("a\"\\\n\x1b\xff\xc3\xa9").dump() == "\"a\\\"\\\\\\n\\u001b\xEF\xBF\xBD\xc3\xa9\"");
}

TEST_CASE("broken or deeply nested JSON is refused without quoting it") {
  CHECK(error_of([] { Json::parse(R"({"token": "hunter2)"); }).cause() == "the text is not JSON, at byte 19");
  CHECK(error_of([] { Json::parse(std::string(100000, '[')); }).code() == "bad_json");
}

TEST_CASE("a struct goes to JSON and back") {
  const Crate crate{.name = "a", .colour = Colour::kGreen, .size = Bytes(7), .ports = {80}, .flags = {{"x", true}}};
  const std::string text = R"({"colour":"green","flags":{"x":true},"name":"a","ports":[80],"size":7})";
  CHECK(to_json(crate).dump() == text);
  CHECK(to_json(from_json<Crate>(Json::parse(text))).dump() == text);
}

TEST_CASE("a struct keeps defaults, passes over new keys and refuses wrong values") {
  CHECK(from_json<Crate>(Json::parse(R"({"added_later": 1})")).name == "unnamed");
  CHECK(error_of([] { from_json<Crate>(Json::parse(R"({"ports": [65536]})")); }).cause() == "65536 is out of range");
  CHECK(error_of([] { from_json<Crate>(Json::parse(R"({"colour": "blue"})")); }).code() == "bad_json");
  CHECK(error_of([] { from_json<Crate>(Json::parse("[]")); }).cause() == "expected an object, found an array");
}

}  // namespace
}  // namespace space::test
