#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "support/base/text.hpp"
#include "tests/unit/manifest/folder.hpp"

namespace space::test {
namespace {

// Writes one fleet, each time with other spellings, orders, styles, defaults and files.
class Speller {
 public:
  explicit Speller(unsigned seed) : random_(seed) {}

  void write_into(const Folder& folder) {
    folder.write("start.sh", "#!/bin/sh\n");
    const std::vector<Lines> groups = split_up({
        one_of({"version: 1", "version: '1'"}),
        one_of({"fleet: test", R"("fleet": "test")"}),
        "templates:" + map({"base:" + map(template_keys(), 2)}, 1),
        "egress:" + map({"web:" + map(policy_keys(), 2), "none:" + one_of({"", " {}", " {allow: []}", " ~"})}, 1),
        "sandboxes:" + map({"dev:" + map(machine_keys({"count: 2", maybe("state: running")}), 2)}, 1),
        "pools:" + map({"ready:" + map(machine_keys({"warm: 3", maybe("max: 100")}), 2)}, 1),
    });
    for (size_t number = 0; number < groups.size(); ++number) {
      const std::string text = join(groups[number], one_of({"\n", "\n\n# note\n", "\n---\n", "\r\n"}));
      folder.write(fmt::format("part{}.{}", number, one_of({"yaml", "yml"})),
                   maybe("\xEF\xBB\xBF") + text + maybe("\n"));
    }
  }

 private:
  std::string one_of(const Lines& choices) { return choices[random_() % choices.size()]; }
  std::string maybe(const std::string& text) { return one_of({text, ""}); }

  Lines shuffled(Lines parts) {
    std::erase(parts, "");
    std::ranges::shuffle(parts, random_);
    return parts;
  }
  std::string braces(const Lines& members) { return "{" + join(shuffled(members), ", ") + "}"; }
  std::string brackets(const Lines& items) { return "[" + join(shuffled(items), ", ") + "]"; }

  // The value of a key at that depth, in braces if it can be.
  std::string map(const Lines& members, size_t depth) {
    const bool is_one_line = join(members, "").find('\n') == std::string::npos;
    if (is_one_line && random_() % 2 == 0) return " " + braces(members);
    const std::string indent = "\n" + std::string(depth * 2, ' ');
    return indent + join(shuffled(members), indent);
  }

  std::vector<Lines> split_up(const Lines& sections) {
    std::vector<Lines> groups(1);
    for (const std::string& section : shuffled(sections)) {
      if (!groups.back().empty() && random_() % 3 == 0) groups.emplace_back();
      groups.back().push_back(section);
    }
    return groups;
  }

  Lines template_keys() {
    const std::string script =
        braces({"source: " + one_of({"start.sh", "./start.sh"}), "mode: " + one_of({"755", "0755", "0o755"})});
    return {"from: " + braces({"debian: bookworm", "packages: " + brackets({"git", "curl", maybe("'git'")})}),
            "files: " + braces({one_of({"/bin/start", "/bin//./start"}) + ": " + script,
                                "/etc/motd: " + braces({"content: " + one_of({"no", "'no'"}), maybe("mode: 644")})}),
            "run: " + one_of({"id", "[id]", "[\"id\"]"}),
            "workdir: " + one_of({"/srv", "/srv/"}),
            maybe("user: root"),
            maybe("revision: 1"),
            maybe("cpus: " + one_of({"1", "'1'"})),
            maybe("memory: " + one_of({"512MiB", "512Mi", "512 MB", "0.5GiB", "512m"})),
            maybe("disk: " + one_of({"4GiB", "4096M", "4 gb"})),
            maybe("egress: []")};
  }

  Lines policy_keys() {
    const Lines usual{"a.test", "A.TEST.", "{host: a.test}", "{host: a.test, port: [443, 80]}",
                      "'a.test:80', 'a.test:443'"};
    return {"allow: " + brackets({one_of(usual), maybe(one_of(usual)), one_of({"'*.b.test'", "\"*.B.test.\""}),
                                  one_of({"'c.test:8443'", "{host: c.test, port: 8443}", "{host: 'c.test:8443'}"}),
                                  braces({"host: m.test", one_of({"upstream: 'up.test:81'", "upstream: 'UP.test:81'"}),
                                          maybe("port: [80, 443, 80]")})}),
            "deny: " + one_of({"x.b.test", "[x.b.test]", "[{host: X.b.test, port: [80, 443]}]"})};
  }

  Lines machine_keys(Lines keys) {
    keys.insert(
        keys.end(),
        {one_of({"template: base", "<<: {template: base}"}), "egress: " + brackets({"web", "none", maybe("web")}),
         "env: " + braces({one_of({"A: 010", "A: '010'"}), one_of({"B: 1.10", "'B': \"1.10\""})}),
         "memory: " + one_of({"1536MiB", "1.5G"}), maybe("cpus: 1"), maybe("disk: 4G"), maybe("isolation: any")});
    return keys;
  }

  std::mt19937 random_;
};

Json spelt_with(unsigned seed) {
  const Folder folder;
  Speller(seed).write_into(folder);
  CHECK(folder.report().empty());
  return folder.attributes();
}

}  // namespace

TEST_CASE("respelling, reordering and writing out defaults leave the attributes equal") {
  const Json expected = spelt_with(0);
  REQUIRE(expected.members().size() == 6);

  for (unsigned seed = 1; seed <= 300; ++seed) {
    INFO("seed " << seed);
    REQUIRE(spelt_with(seed) == expected);
  }
}

}  // namespace space::test
