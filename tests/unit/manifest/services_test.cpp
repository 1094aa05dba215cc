#include <fmt/core.h>

#include "agent/wire/goals.hpp"
#include "tests/unit/manifest/folder.hpp"

namespace space::test {
namespace {

std::string with_keys(const std::string& keys) {
  return "version: 1\nfleet: test\ntemplates:\n  t: {from: {builtin: busybox}, " + keys + "}\n";
}

std::string hash_of(const std::string& keys) {
  return Folder(with_keys(keys)).resource("template.t").attributes["hash"].as_string();
}

std::string numbered_services(int first, int last) {
  std::string services;
  for (int number = first; number <= last; ++number) services += fmt::format("s{}: {{command: a}}, ", number);
  return "services: {" + services + "}";
}

TEST_CASE("a template's services reach its goal") {
  const Folder folder(with_keys(R"(services: {
    web: {command: serve, ready: {port: 8000, path: /health, timeout: 2m}, user: app, workdir: /srv/, env: {A: b}},
    queue: {command: work, ready: {command: check}}, plain: {command: idle}})"));

  CHECK(from_json<wire::TemplateSpec>(folder.goal("template.t")).recipe.services ==
        wire::Services{{"web", {"serve", {"app", "/srv", {{"A", "b"}}}, 8000, "/health", "", 120}},
                       {"queue", {.command = "work", .ready_command = "check", .ready_timeout = 60}},
                       {"plain", {.command = "idle"}}});
}

TEST_CASE("services are part of a template's hash by their meaning, and a template with none keeps its hash") {
  CHECK(hash_of("") == "c1fe779351514cf1");
  CHECK(hash_of("services: {}") == hash_of(""));

  const std::string web = hash_of("services: {web: {command: a, ready: {port: 80}}}");
  CHECK(web != hash_of(""));
  CHECK(web == hash_of("services: {web: {ready: {timeout: 1m, port: '80'}, command: a, env: {}}}"));
  CHECK(web != hash_of("services: {web: {command: b, ready: {port: 80}}}"));
}

TEST_CASE("a mistake in a service says what to write") {
  const auto [service, message] = GENERATE(table<std::string, std::string>({
      {"Web: {command: a}", "\"Web\" is not the name of a service"},
      {"web: {}", "needs the key \"command\""},
      {"web: {command: ' '}", "command is empty"},
      {"web: {command: [a, b]}", "write it as one line for the shell"},
      {"web: {command: a, ready: {}}", "ready takes exactly one of port and command"},
      {"web: {command: a, ready: {port: 1, command: b}}", "ready takes exactly one of port and command"},
      {"web: {command: a, ready: {command: b, path: /}}", "path goes with port only"},
      {"web: {command: a, ready: {prot: 1}}", "did you mean \"port\"?"},
      {"web: {command: a, ready: {port: 65536}}", "from 1 to 65535"},
      {R"(web: {command: a, ready: {port: 1, path: "/a\r\nHost: b"}})", "is not the path of a URL"},
      {"web: {command: a, ready: {port: 1, timeout: 2h}}", "from 1s to 1h"},
      {"web: {command: a, workdir: srv}", "is not an absolute path"},
  }));
  CHECK_THAT(Folder(with_keys("services: {" + service + "}")).report(), contains(message));
}

TEST_CASE("the limit on services counts those that a template inherits") {
  const auto report = [](int last) {
    return Folder(with_keys(numbered_services(1, 10)) + "  u: {from: {template: t}}\n  v: {from: {template: u}, " +
                  numbered_services(5, last) + "}\n")
        .report();
  };
  CHECK(report(16).empty());
  CHECK_THAT(report(17), contains("at most 16 services, with those that it inherits, and this has 17"));
}

TEST_CASE("a snapshot can be a template's source") {
  const std::string manifest = "version: 1\nfleet: test\ntemplates: {t: {user: root, from: {snapshot: ";
  const auto spec = from_json<wire::TemplateSpec>(Folder(manifest + "snap-0123456789abcdef}}}").goal("template.t"));
  CHECK(spec.recipe.source.type == wire::SourceType::kSnapshot);
  CHECK(spec.recipe.source.name == "snap-0123456789abcdef");
  CHECK(spec.recipe.defaults.user == "root");

  CHECK_THAT(Folder(manifest + "../other}}}").report(), contains("is not the id of a snapshot"));
}

}  // namespace
}  // namespace space::test
