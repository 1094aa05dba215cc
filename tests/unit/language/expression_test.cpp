#include <fmt/core.h>

#include "planner/manifest/functions.hpp"
#include "tests/kit/paths.hpp"
#include "tests/unit/manifest/folder.hpp"

namespace space::test {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

std::string manifest_with(const std::string& expression) {
  return head() + R"(variables:
  n: {type: integer, default: 3}
  list: {default: [b, a, 2]}
  map: {default: {z: 1, a: {deep: true}, odd: 010}}
pools: {agents: {template: tiny}}
sandboxes: {many: {template: tiny, count: 2}, each: {template: tiny, for_each: [ann]}}
outputs:
  result: |-
    ${{ )" +
         expression + " }}\n";
}

std::string repeated(const std::string& text, size_t times) {
  std::string result;
  while (times-- > 0) result += text;
  return result;
}

}  // namespace

TEST_CASE("a whole-value expression works out to a value of its own type") {
  for (const auto& [expression, expected] :
       Cases{{"1 + 2 * 3 - 4 % 3", "6"},
             {"10 - 2 - -var.n", "11"},
             {"[7 / 2, 8 / 2, 1.5 * 2, floor(7 / 2), ceil(7 / 2)]", "[3.5,4,3,3,4]"},
             {"[1 < 2, 2 <= 2, 1.5 > 2, 10 >= 9, '1' == 1, 'a' != 'a', [1] == [1], null == 1]",
              "[true,true,false,true,true,false,true,false]"},
             {"!false && (false || true)", "true"},
             {R"('a }} \'b\'\n')", R"("a }} 'b'\n")"},
             {"var.map", R"({"a":{"deep":true},"odd":"010","z":1})"},
             {"[var.list[2], var.map.a.deep, var.map['z']]", "[2,true,1]"},
             {"if(var.n > 5, 1 / 0, 'lazy')", R"("lazy")"},
             {"false && var.list[9] == 1", "false"},
             {"[length(var.list), length(var.map), length('né')]", "[3,3,2]"},
             {"[contains(var.list, 'a'), contains(var.map, 'b'), contains('abc', 'bc')]", "[true,false,true]"},
             {"[lookup(var.map, 'z', 0), lookup(var.map, 'y', 0)]", "[1,0]"},
             {"wrap('/', ['a', 1], '/**')", R"(["/a/**","/1/**"])"},
             {"containing(['a/b', 'c', '/'], '/')", R"(["a/b","/"])"},
             {"concat(keys(var.map), values(var.map.a), range(2), range(5, 6))", R"(["a","odd","z",true,0,1,5])"},
             {"keys(merge(var.map, var.map.a))", R"(["a","deep","odd","z"])"},
             {"join('-', split(',', upper(replace('a.b,c', '.', lower('X')))))", R"("AXB-C")"},
             {"[startswith('abc', 'ab'), endswith('abc', 'ab'), min(3, 1.5), max(9, 10)]", "[true,false,1.5,10]"},
             {"[pool.agents, pool.agents.name, sandbox.many[1].address]",
              R"(["pool.agents","agents","sandbox.many[1]"])"},
             {"sandbox.each", R"({"ann":"sandbox.each[\"ann\"]"})"}}) {
    INFO(expression);
    CHECK(Folder(manifest_with(expression)).load().outputs.at("result").value.dump() == expected);
  }
}

TEST_CASE("a wrong expression is an error that says what to do") {
  for (const auto& [expression, expected] :
       Cases{{"9223372036854775807 + 1", "overflows"},
             {"9223372036854775808", "overflows"},
             {"(-9223372036854775807 - 1) / -1", "overflows"},
             {"1 % 0", "division by zero"},
             {"var.m", "unknown variable \"m\""},
             {"if(true, 1, var.lsit)", "did you mean \"list\"?"},
             {"var.n-1", "put spaces around the minus"},
             {"n", "did you mean \"var.n\"?"},
             {"pools.agents", "did you mean \"pool\"?"},
             {"secrets.TOKEN", "unknown name \"secrets\""},
             {"file('a')", "unknown function \"file\""},
             {"if(true, 1)", "write if(condition, a, b)"},
             {"if(var.n, 1, 2)", "neither true nor false"},
             {"true ? 1 : 2", "if(condition, a, b)"},
             {"'a' + 'b'", "\"a\" is not a number"},
             {"var.list[3]", "there is no item 3 in a list of 3"},
             {"var.map.od", "did you mean \"odd\"?"},
             {"pool.agents.warm", "it has a name and an address"},
             {"sandbox.many.name", "pick one of its items first"},
             {"each.key", "each.key has no value here"},
             {"module.a.b", "unknown module \"a\""},
             {"'a", "is not closed"},
             {"", "needs a value"},
             {"1 }}${{ var.list", "write join("},
             {"range(9000000000)", "larger than the limit of 32MiB"},
             {repeated("replace(", 9) + "'a'" + repeated(", 'a', 'aaaaaaaaaaaaaaaa')", 9), "larger than the limit"},
             {repeated("(", 5000), "deeper than the limit of 64"},
             {"1" + repeated("+1", 5000), "deeper than the limit of 64"},
             {"[" + repeated("1,", 9000) + "]", "longer than the limit of 16KiB"}}) {
    INFO(expression.substr(0, 80));
    CHECK_THAT(Folder(manifest_with(expression)).report(), contains(expected));
  }
}

TEST_CASE("a key or an item that works out to null is left out") {
  const Folder folder(head() + R"(egress: {web: {}}
sandboxes: {a: {template: tiny, cpus: "${{ null }}", egress: [web, "${{ if(false, egress.web, null) }}"]}})");

  CHECK(folder.attributes() ==
        Folder(head() + "egress: {web: {}}\nsandboxes: {a: {template: tiny, egress: web}}").attributes());
}

TEST_CASE("variables that double each other end at a limit") {
  std::string text = head() + "variables:\n  v0: {default: x}\n";
  for (int n = 1; n < 60; ++n)
    text += fmt::format("  v{0}: {{default: '${{{{ [var.v{1}, var.v{1}] }}}}'}}\n", n, n - 1);

  CHECK_THAT(Folder(text).report(), contains("than the limit of"));
}

TEST_CASE("the page on the language has every function, and its example is a valid fleet") {
  const std::string page = read_file(source_folder() / "docs/language.md");
  const size_t start = page.find("```yaml\n") + 8;

  for (const planner::Function& function : planner::functions()) {
    CHECK_THAT(page, contains(fmt::format("`{}({})`", function.name, function.parameters)));
  }
  CHECK(Folder(page.substr(start, page.find("```", start) - start)).load().resources.size() == 4);
}

}  // namespace space::test
