#include <fmt/core.h>

#include <random>

#include "providers/registry.hpp"
#include "tests/unit/manifest/folder.hpp"

namespace space::test {
namespace {

std::string sample() {
  return head() + R"(sandboxes:
  dev:
    template: tiny
    env:
      SCRIPT: |
        one
        two
)";
}

std::string widened(std::u32string_view text, size_t width, bool big_endian) {
  std::string bytes;
  for (const char32_t character : text) {
    for (size_t byte = 0; byte < width; ++byte) {
      bytes += static_cast<char>(character >> (8 * (big_endian ? width - 1 - byte : byte)));
    }
  }
  return bytes;
}

std::string with_line_ends(std::string_view text, std::string_view end) {
  std::string changed;
  for (const char c : text) changed += c == '\n' ? std::string(end) : std::string(1, c);
  return changed;
}

std::string repeated(std::string_view part, size_t times) {
  std::string text;
  for (size_t time = 0; time < times; ++time) text += part;
  return text;
}

Json env_of(const std::string& members) {
  const Folder folder(head() + "sandboxes:\n  dev:\n    template: tiny\n    env:\n" + members);
  return folder.resource("sandbox.dev").attributes["env"];
}

}  // namespace

TEST_CASE("line endings and byte order marks change nothing") {
  const Json expected = Folder(sample()).attributes();

  CHECK(expected["sandbox.dev"]["env"]["SCRIPT"] == "one\ntwo\n");
  for (const char* end : {"\r\n", "\r", "\r\r\n"})
    CHECK(Folder(with_line_ends(sample(), end)).attributes() == expected);
  CHECK(Folder("\xEF\xBB\xBF" + head() + "\xEF\xBB\xBF" + sample().substr(head().size())).attributes() == expected);
}

TEST_CASE("UTF-16 and UTF-32 are read in both byte orders, with a mark or without") {
  const size_t width = GENERATE(2U, 4U);
  const bool big_endian = GENERATE(false, true);
  const std::u32string mark = GENERATE(as<std::u32string>(), U"", U"\uFEFF");
  const std::string ascii = sample();
  const std::u32string text = mark + std::u32string(ascii.begin(), ascii.end()) + U"      CITY: Z\u00FCrich\r\n";

  CHECK(Folder(widened(text, width, big_endian)).attributes() ==
        Folder(sample() + "      CITY: Zürich\n").attributes());
}

TEST_CASE("UTF-16 that is cut short is refused") {
  CHECK_THAT(Folder(widened(U"\uFEFFversion: 1\n", 2, false) + "f").report(),
             contains("starts as UTF-16LE, but is not"));
}

TEST_CASE("scalars stay text as they were written") {
  CHECK(
      env_of("      {A: no, B: on, C: 010, D: 1.10, E: 0x1F, F: 1e3, G: 2026-01-02, H: '', I: !!str null, null: y}") ==
      Json::parse(R"({"A": "no", "B": "on", "C": "010", "D": "1.10", "E": "0x1F", "F": "1e3", "G": "2026-01-02",
                        "H": "", "I": "null", "null": "y"})"));
}

TEST_CASE("quotes, escapes and folded lines are read as YAML says") {
  CHECK(env_of(R"(      A: "one
        two"
      B: 'it''s #1'
      C: &c "a\_b \"c\""
      D: >-
        it's "one
        line
      E: *c
      F: it's plain)") == Json::parse(R"({"A": "one two", "B": "it's #1", "C": "a\u00a0b \"c\"", "D": "it's \"one line",
                                          "E": "a\u00a0b \"c\"", "F": "it's plain"})"));
}

TEST_CASE("every document of a file is read") {
  const Folder folder(
      "%YAML 1.2\n---\n" + head() + "---\n---\nsandboxes: {a: {template: tiny}}\n... # end\n# next\n" +
      "sandboxes: {b: {template: tiny}}\n...\n--- {\n\t\"sandboxes\": {\"c\": {\"template\": \"tiny\"}}}\n---\n");

  CHECK(folder.load().resources.size() == 4);
}

TEST_CASE("a written key wins over a merged one, and an earlier merged map over a later") {
  const Json all = Folder(head() + R"(sandboxes:
  a: &a {template: tiny, cpus: 2, memory: 1GiB}
  b: &b {<<: *a, cpus: 3, state: paused}
  c:
    memory: 2GiB
    <<: [*b, *a]
  d: *a
)")
                       .attributes();

  CHECK(all["sandbox.c"]["cpus"] == 3);
  CHECK(all["sandbox.c"]["memory"] == "2GiB");
  CHECK(all["sandbox.c"]["state"] == "paused");
  CHECK(all["sandbox.d"] == all["sandbox.a"]);
}

TEST_CASE("count numbers its instances, and only its own expression is touched") {
  const Folder folder(head() + R"(sandboxes:
  none: {template: tiny, count: 0}
  web:
    template: tiny
    count: 11
    env: {N: "${{count.index}}-${{ count.index }}", KEPT: "$HOME ${HOME} $${{ x }} }}"})");

  const auto resources = folder.load().resources;

  REQUIRE(resources.size() == 12);
  CHECK(resources[2].address.text() == "sandbox.web[2]");
  CHECK(resources[10].address.text() == "sandbox.web[10]");
  CHECK(resources[10].attributes["env"] == Json::object({{"N", "10-10"}, {"KEPT", "$HOME ${HOME} ${{ x }} }}"}}));
  CHECK(resources[10].attributes.find("count") == nullptr);
}

TEST_CASE("an expression that cannot be worked out is an error") {
  const auto report = [](const std::string& text) {
    return Folder(head() + "sandboxes: {a: {template: tiny, env: {A: '" + text + "'}}}").report();
  };

  CHECK_THAT(report("${{ count.index }}"), contains("count.index has no value here"));
  CHECK_THAT(report("${{ count.idx }}"), contains("did you mean \"count.index\"?"));
  CHECK_THAT(report("${{ count.index"), contains("is not closed"));
}

TEST_CASE("an alias bomb is refused") {
  std::string text = head() + "a0: &a0 [x, x, x, x, x, x, x, x, x]\n";
  for (int level = 1; level < 30; ++level) {
    text += fmt::format("a{0}: &a{0} [{1}]\n", level, repeated(fmt::format("*a{}, ", level - 1), 9));
  }

  CHECK_THAT(Folder(text).report(), contains("with its aliases written out, it passes the limit"));
}

TEST_CASE("deep nesting is refused, in brackets, by indentation and through aliases") {
  std::string chain = "a0: &a0 [x]\n";
  for (int level = 1; level < 100; ++level) chain += fmt::format("a{0}: &a{0} [*a{1}]\n", level, level - 1);

  for (const std::string& text : {"a: " + repeated("[", 100) + repeated("]", 100), "a: " + repeated("[", 5'000'000),
                                  "a: " + repeated("{a: ", 1'000'000), "a:\n" + repeated("- ", 100'000), chain}) {
    CHECK_THAT(Folder(head() + text).report(), contains("nested deeper than the limit of 64 levels"));
  }
}

TEST_CASE("a huge file, count or value is refused") {
  const Folder huge(head());
  fs::resize_file(huge.path() / "fleet.yaml", 1ULL << 33U);
  const std::string sandbox = head() + "sandboxes: {a: &a {template: tiny, count: ";

  CHECK_THAT(huge.report(), contains("the file is too large: it has 8GiB, and the limit is 32MiB"));
  CHECK_THAT(Folder(sandbox + "99999999999999999999}}").report(), contains("from 0 to 100000"));
  CHECK_THAT(Folder(sandbox + "100000}, b: *a}").report(), contains("limit of 200000 resources"));
  CHECK_THAT(Folder(sandbox + "100000, env: {A: " + repeated("x", 60'000) + "}}}").report(),
             contains("with its counts written out"));
  CHECK_THAT(Folder(sandbox + "1, env: {A: " + repeated("x", 70'000) + "}}}").report(), contains("limit of 64KiB"));
}

TEST_CASE("a damaged manifest is refused, or keeps the sandbox at its end") {
  const unsigned seed = 20'260'101;
  std::mt19937 random(seed);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  const std::string body = sample() + "  b: &b {template: \"tiny\", egress: []}\n  c:\n    <<: *b\n    env: {A: 'a'}\n";
  constexpr std::string_view kDamage = "\"'[]{},:-?&*!|>%#\t\n \\$<.~";
  const Folder folder;
  int valid = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string text = body;
    for (auto edits = 1 + (random() % 3); edits > 0; --edits) {
      text.replace(random() % (text.size() - 1), random() % 2, 1, kDamage[random() % kDamage.size()]);
    }
    folder.write("fleet.yaml", text + "pools: {last: {template: tiny}}\n");

    const auto result = planner::validate_manifest(folder.path() / "fleet.yaml", providers::builtin_kinds());

    if (result.errors() != 0) continue;
    ++valid;
    INFO("seed " << seed << ", round " << round << "\n" << text);
    REQUIRE(result.manifest.resources.front().address.text() == "pool.last");
  }
  CHECK(valid > 50);
}

}  // namespace space::test
