#include "tests/kit/random_fleets.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "support/base/text.hpp"

namespace space::test {
namespace {

using Names = std::vector<std::string>;

// Whichever name of a pair is declared, it is moved to from the other.
std::string moved_section(const std::string& manifest) {
  Names entries;
  for (const auto& [kind, one, other] :
       {std::array{"egress", "e2", "e3"}, {"template", "t2", "t3"}, {"sandbox", "c1", "c2"}}) {
    for (const auto& [from, to] : {std::pair(one, other), std::pair(other, one)}) {
      if (manifest.find(fmt::format("{}: {{", to)) == std::string::npos) continue;
      entries.push_back(fmt::format("{{from: {0}.{1}, to: {0}.{2}}}", kind, from, to));
    }
  }
  return fmt::format("moved: [{}]\n", join(entries, ", "));
}

std::string section(std::string_view title, const Names& names,
                    const std::function<std::string(const std::string& name)>& body) {
  Names entries;
  for (const std::string& name : names) entries.push_back(fmt::format("{}: {{{}}}", name, body(name)));
  return names.empty() ? "" : fmt::format("{}: {{{}}}\n", title, join(entries, ", "));
}

}  // namespace

// Each draw is a statement of its own, since compilers differ in the order of arguments.
std::string RandomFleets::next() {
  const Names policies = some_of({"e1", one_of({"e2", "e3"})});
  Names templates = some_of({one_of({"t2", "t3"})});
  templates.emplace_back("t1");

  std::string text = section("egress", policies, [&](const std::string& /*name*/) {
    return fmt::format("allow: [h{}.example.com]", below(2));
  });
  text += section("templates", templates, [&](const std::string& name) {
    const char* from = name != "t1" && below(3) == 0 ? "template: t1" : "builtin: busybox";
    const int revision = 1 + (below(3) / 2);
    return fmt::format("from: {{{}}}, memory: 128MiB, revision: {}, egress: [{}]", from, revision,
                       join(some_of(policies), ", "));
  });
  text += section("pools", some_of({"p"}),
                  [&](const std::string& /*name*/) { return machine(templates, policies) + ", warm: 1"; });
  text += sandboxes(templates, policies);
  if (below(2) == 0) text += fmt::format("outputs: {{number: {}}}\n", below(2));
  if (below(2) == 0) text += "checks: {closed: {from: sandbox.a, cannot_reach: 'https://other.example.com/'}}\n";
  return text + moved_section(text);
}

Names RandomFleets::some_of(Names names) {
  std::erase_if(names, [&](const std::string& /*name*/) { return below(3) == 0; });
  return names;
}

std::string RandomFleets::machine(const Names& templates, const Names& policies) {
  const std::string base = one_of(templates);
  const int value = below(3) / 2;
  return fmt::format("template: {}, env: {{V: v{}}}, egress: [{}]", base, value, join(some_of(policies), ", "));
}

std::string RandomFleets::sandboxes(const Names& templates, const Names& policies) {
  Names names = some_of({"b", one_of({"c1", "c2"})});
  names.emplace_back("a");
  // Each may depend on the one before it, in either order, so that state and manifest contradict each other.
  if (below(2) == 0) std::ranges::reverse(names);
  std::string earlier;
  return section("sandboxes", names, [&](const std::string& name) {
    std::string body = one_of({"", "", "count: 1, ", "count: 2, ", "for_each: [x], ", "for_each: [x, y], "});
    if (!earlier.empty() && below(2) == 0) body += fmt::format("depends_on: [sandbox.{}], ", earlier);
    earlier = name;
    return body + machine(templates, policies);
  });
}

}  // namespace space::test
