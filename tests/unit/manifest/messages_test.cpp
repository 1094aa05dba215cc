#include <fmt/core.h>

#include "providers/registry.hpp"
#include "tests/unit/manifest/folder.hpp"

namespace space::test {
namespace {

using namespace std::string_literals;

struct Example {
  std::string title;
  std::string text;  // follows head(), so it starts at line 4
};

std::string reports_of(const std::vector<Example>& examples) {
  std::string all;
  for (const auto& [title, text] : examples) {
    const std::string report = Folder(head() + text).report();
    INFO(title);
    CHECK_THAT(report, contains("error: "));
    all += fmt::format("== {}\n{}\n", title, report);
  }
  return all;
}

}  // namespace

TEST_CASE("text that YAML would lose or misread is an error that names the cause") {
  check_golden(
      "manifest/syntax.txt",
      reports_of({
          {"a quote that is never closed", "sandboxes:\n  a:\n    template: \"tiny\n  b:\n    template: tiny\n"},
          {"a quote that is never closed, with no final line break", "sandboxes:\n  a:\n    template: 'tiny\n  b: {}"},
          {"a quote that the next text closes", "sandboxes:\n  a:\n    template: \"tiny\n  b:\n    template: tiny\"\n"},
          {"a quote that the next text's opening closes", "egress:\n  a:\n    allow: [\"a.test,\n      \"b.test\"]\n"},
          {"a quote that runs into the next document", "egress:\n  a:\n    allow:\n    - \"a.test\n---\npools: {}\n"},
          {"a tab", "sandboxes:\n\ta:\n\t\ttemplate: tiny\n"},
          {"a tab after a line of spaces", "sandboxes:\n  a:\n    template: tiny\n\tb: {}\n"},
          {"no-break spaces", "sandboxes:\n\xC2\xA0\xC2\xA0z: {template: tiny}\n"},
          {"a no-break space after a colon", "egress:\xC2\xA0{}\npools: {}\n"},
          {"a Markdown fence", "```\n"},
          {"a line indented less than the first", "---\n  egress: {}\nsandboxes: {a: {template: tiny}}\n"},
          {"a lone comma", "---\n,\n"},
          {"a lone comma after the end of a document", "...\n,\n"},
          {"text after a closing bracket", "---\n{egress: {}}\nsandboxes: {}\n"},
          {"a line that starts with a per cent sign", "%sandboxes: {a: {template: tiny}}\n"},
          {"a duplicate key", "sandboxes:\n  a:\n    template: tiny\n    cpus: 1\n    cpus: 2\n"},
          {"a duplicate resource", "sandboxes:\n  a: {template: tiny}\n  a: {template: tiny}\n"},
          {"a duplicate resource in another document", "---\ntemplates:\n  tiny: {from: {builtin: busybox}}\n"},
          {"a duplicate section", "egress: {}\negress: {}\n"},
          {"a bare wildcard in brackets", "egress:\n  a:\n    allow: [a.test, *.example.com]\n"},
          {"a bare wildcard in a list", "egress:\n  a:\n    allow:\n      - *.example.com  # all\n"},
          {"a bare expression in braces", "sandboxes:\n  a:\n    env: {A: b, N: n-${{ count.index }}-x, C: d}\n"},
          {"a bare expression with a colon", "sandboxes:\n  a:\n    count: ${{ a ? b : c }}\n"},
          {"an alias with no anchor", "sandboxes:\n  a: *base\n"},
          {"an alias of itself", "sandboxes: &all\n  a: *all\n"},
          {"a merge of text", "sandboxes:\n  a: {template: tiny, <<: base}\n"},
          {"a tag", "sandboxes:\n  a: {template: !Ref tiny}\n"},
          {"a command that starts with !",
           "---\ntemplates:\n  t:\n    from: {builtin: busybox}\n    run:\n    - ! id\n"},
          {"a command with a colon",
           "---\ntemplates:\n  t:\n    from: {builtin: busybox}\n    run:\n    - echo a: b\n"},
          {"another program's template", "sandboxes:\n  a:\n    template: {{ name }}\n"},
          {"a bracket that is not closed", "egress:\n  a:\n    allow: [a.test\n  b:\n    allow: [b.test]\n"},
          {"a line indented too far", "sandboxes:\n  a:\n    template: tiny\n      cpus: 2\n"},
          {"a line indented between two levels", "sandboxes:\n  a:\n    template: tiny\n   cpus: 2\n"},
          {"no space after a colon", "sandboxes:\n  a: {template: tiny, cpus:2}\n"},
          {"a bad escape", "sandboxes:\n  a: {template: tiny, env: {P: \"C:\\dir\"}}\n"},
          {"a merge conflict", "sandboxes:\n<<<<<<< HEAD\n  a: {}\n=======\n  b: {}\n>>>>>>> topic\n"},
          {"a NUL byte", "# \0\nsandboxes: {}\n"s},
          {"an escaped NUL", "sandboxes:\n  a: {template: tiny, env: {A: \"a\\0b\"}}\n"},
          {"the character that yaml-cpp takes for the end", "\x04sandboxes: {}\n"},
          {"Latin-1", "# caf\xE9\n"},
      }));
}

TEST_CASE("one run reports every mistake, each with its place and what to do") {
  const Folder folder(R"(version: 2
fleet: my fleet
templates:
  python:
    from: {debain: bookworm}
    memory: 512
    disk: 0.1GiB
    cpus: two
    workdir: app
    files:
      /etc/motd: {content: a, source: ./motd}
      /etc//motd: {content: b}
      /bin/x: {content: c, mode: rwx}
  node: {from: "node:22"}
  both: {from: {builtin: busybox, debian: bookworm}}
  apt: {from: {builtin: alpine, packages: [curl]}}
  private: {from: {debian: bookworm, packages: [curl git], mirror: "ftp://mirror.example.com"}}
  tiny: {from: {builtin: busybox}}
sandboxes:
  dev:
    templat: python
    state: runing
  ci:
    template: pyhton
    egress: [egress.web, nowhere]
    memory: 64MiB
    env: {1A: b, EMPTY: , LIST: [a]}
  small: {template: tiny, disk: 1GiB, count: -1}
  bare:
  a.b: {template: tiny, coutn: 2}
)");
  folder.write("motd", "hello\n");
  folder.write("more.yml", R"(pools:
  agents: {template: tiny, warm: 5, max: 2}
egress:
  web:
    allow:
      - https://example.com/path
      - example.com:0
      - example.com:53
      - {host: "example.com:8443", port: 443}
      - {host: example.org, port: []}
      - {port: 443}
    deny: [{host: example.net, upstream: "127.0.0.1:1"}]
sandboxs: 1
x-defaults: {}
)");

  check_golden("manifest/mistakes.txt", folder.report());
}

TEST_CASE("a mistake in a counted sandbox is reported once, even for a count of 0") {
  const std::string count = GENERATE(as<std::string>(), "0", "500");
  const Folder folder(head() +
                      "sandboxes: {a: {template: tiny, cpus: 0, env: {N: '${{count.index}}'}, count: " + count + "}}");

  CHECK(planner::validate_manifest(folder.path(), providers::builtin_kinds()).errors() == 1);
}

TEST_CASE("a message cuts a long line, and lets no control character or line break through") {
  const Folder folder(head() + "sandboxes: {a: {env: {A: " + std::string(5000, 'x') +
                      R"(}, template: "t\e[2J\n::x"}})");

  const std::string report = folder.report();

  CHECK_THAT(report, contains(R"(fleet.yaml:4:5039: error: unknown template "t\x1b[2J\n::x")"));
  CHECK(report.size() < 600);
}

TEST_CASE("a flood of mistakes is cut at a thousand, and says so") {
  std::string text = head() + "sandboxes:\n";
  for (int number = 0; number < 1500; ++number) text += fmt::format("  s{0}: {{template: t{0}}}\n", number);

  const Error error = error_of([&] { Folder(text).load(); });

  CHECK(error.code() == "invalid_manifest");
  CHECK(error.cause().ends_with("The manifest has more errors than these 1000.\n"));
}

}  // namespace space::test
