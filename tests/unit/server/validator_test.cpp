#include "server/api/validator.hpp"

#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

// The value with its defaults, or why it is refused.
std::string verdict(const std::string& schema_text, const Json& value) {
  const Json document = Json::parse(R"({"components": {"schemas": {"Small": {"type": "integer", "maximum": 9}}}})");
  const Json schema = Json::parse(schema_text);
  server::Validator validator(document);
  try {
    validator.learn(schema);
    return validator.checked(schema, value, "body").dump();
  } catch (const Error& error) {
    return error.cause();
  }
}

TEST_CASE("each keyword takes what fits it, and says why the rest does not") {
  struct Case {
    const char* schema;
    const char* good;
    const char* bad;
    const char* cause;
  };
  const std::vector<Case> cases = {
      {R"({"type": "integer"})", "1", "1.5", "body must be of the type integer"},
      {R"({"type": "number"})", "1", "null", "body must be of the type number"},
      {R"({"type": "string", "nullable": true})", "null", "1", "body must be of the type string"},
      {R"({"enum": ["a"]})", R"("a")", R"("b")", R"(body must be one of ["a"])"},
      {R"({"minimum": 1})", "1", "0", "body must be at least 1"},
      {R"({"$ref": "#/components/schemas/Small"})", "9", "10", "body must be at most 9"},
      {R"({"format": "int32"})", "2147483647", "2147483648", "body must fit in 32 bits"},
      {R"({"maxLength": 1})", R"("é")", R"("ab")", "body has too many characters: the most is 1"},
      {R"({"minItems": 1})", "[1]", "[]", "body has too few items: the least is 1"},
      {R"({"uniqueItems": true})", "[1,2]", "[1,1]", "body has an item twice"},
      {R"({"items": {"type": "string"}})", R"(["a"])", R"(["a",1])", "body.1 must be of the type string"},
      {R"({"pattern": "^a+$"})", R"("aa")", R"("aa\n")", "body must match ^a+$"},
      {R"({"format": "byte"})", R"("aGk=")", R"("a=Gk")", "body must be in base64"},
      {R"({"format": "date-time"})", R"("2030-01-31T12:00:00.5+01:00")", R"("today")", "body must be a time in"},
      {R"({"required": ["a"]})", R"({"a":1})", "{}", "body.a is missing"},
      {R"({"additionalProperties": false})", "{}", R"({"a":1})", "body.a is not a known key"},
      {R"({"maxProperties": 0})", "{}", R"({"a":1})", "body has too many keys: the most is 0"},
      {R"({"x-key-pattern": "^a$"})", R"({"a":1})", R"({"b":1})", "body.b must match ^a$"},
      {R"({"anyOf": [{"type": "string"}, {"type": "array"}]})", "[]", "1", "type string, or body must be of"},
      {R"({"oneOf": [{"required": ["a"]}, {"required": ["b"]}]})", R"({"a":1})", R"({"a":1,"b":1})", "several forms"},
      {R"({"allOf": [{"minimum": 1}, {"maximum": 2}]})", "2", "3", "body must be at most 2"}};
  for (const Case& one : cases) {
    INFO(one.schema);
    CHECK(verdict(one.schema, Json::parse(one.good)) == one.good);
    CHECK_THAT(verdict(one.schema, Json::parse(one.bad)), contains(one.cause));
  }
}

TEST_CASE("defaults are filled in at every depth") {
  const char* schema =
      R"({"properties": {"a": {"default": 1}, "b": {"items": {"properties": {"c": {"default": 2}}}}}})";

  CHECK(verdict(schema, Json::parse(R"({"b": [{}, {"c": 3}]})")) == R"({"a":1,"b":[{"c":2},{"c":3}]})");
}

TEST_CASE("text that the database would refuse is refused first, wherever it is") {
  CHECK(verdict("{}", Json::parse(R"({"a": [{"b": "\u0000"}]})")) == "body.a.0.b holds a NUL character");
  CHECK(verdict("{}", Json::parse(R"({"\u0000": 1})")) == "body.\\x00 holds a NUL character");
  CHECK(verdict("{}", "\xff") == "body is not UTF-8");
  CHECK(verdict(R"({"x-allow-nul": true})", Json::parse(R"(["\u0000"])")) == R"(["\u0000"])");
  CHECK(verdict(R"({"pattern": "^a*$"})", std::string(1 << 20, 'a')) == "body is longer than 4096 bytes");
}

TEST_CASE("a schema that asks for what is not enforced is an error") {
  CHECK(verdict(R"({"items": {"multipleOf": 2}})", 1) == "`multipleOf: 2` is not enforced");
  CHECK(verdict(R"({"format": "email"})", 1) == R"(`format: "email"` is not enforced)");
  CHECK(verdict(R"({"$ref": "#/components/schemas/Other"})", 1) == "#/components/schemas/Other is not defined");
}

}  // namespace
}  // namespace space::test
