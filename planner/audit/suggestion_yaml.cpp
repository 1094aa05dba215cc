#include <fmt/core.h>

#include <string_view>

#include "planner/audit/suggestion.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

constexpr size_t kLongestComment = 300;

// The file may be pasted into Markdown or pass through a pipeline's templates, so a comment has only harmless signs.
std::string comment(std::string_view text) {
  std::string line = "# ";
  for (const char letter : text.substr(0, kLongestComment)) {
    const bool is_plain = (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
                          (letter >= '0' && letter <= '9') ||
                          std::string_view(R"x( .,:;/\_-()[]%*'")x").find(letter) != std::string_view::npos;
    line += is_plain ? letter : '?';
  }
  return line + '\n';
}

// JSON's strings are YAML's too. Names and normal paths have no brace, so none holds an expression.
std::string in_yaml(const std::string& text) { return Json(text).dump(); }

template <typename Items, typename Spell>
std::string list_of(const Items& items, Spell spell) {
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const auto& item : items) texts.push_back(spell(item));
  return "[" + join(texts, ", ") + "]";
}

std::string rule_yaml(const policy::Rule& rule) {
  std::vector<std::string> keys{"host: " + in_yaml(rule.host.text())};
  if (rule.ports.size() == 1) keys.push_back(fmt::format("port: {}", rule.ports.front()));
  if (rule.protocol != policy::Protocol::kHttp) keys.push_back(fmt::format("protocol: {}", name_of(rule.protocol)));
  if (!rule.methods.empty()) keys.push_back("methods: " + list_of(rule.methods, in_yaml));
  if (!rule.paths.empty()) {
    keys.push_back("paths: " +
                   list_of(rule.paths, [](const policy::PathPattern& path) { return in_yaml(path.text()); }));
  }
  if (!rule.upstream.empty()) keys.push_back("upstream: " + in_yaml(rule.upstream));
  if (rule.range) keys.push_back("range: " + in_yaml(rule.range->text()));
  return "      - " + join(keys, "\n        ") + '\n';
}

}  // namespace

std::string suggestion_yaml(const Suggestion& suggestion, const std::string& address, const std::string& policy_name) {
  std::string yaml;
  if (suggestion.rules.empty()) {
    yaml += comment(fmt::format("There is no rule to add for {}.", address));
  } else {
    yaml +=
        comment(fmt::format("These rules allow what {} was refused. The sandbox chose each name and path:", address));
    yaml += comment(fmt::format("keep those that it should have, and add {} to its egress.", policy_name));
    yaml += fmt::format("egress:\n  {}:\n    allow:\n", policy_name);
  }
  for (const auto& [rule, remark] : suggestion.rules) {
    if (!remark.empty()) yaml += "      " + comment(remark);
    yaml += rule_yaml(rule);
  }
  if (suggestion.rules_left_out > 0) {
    yaml += "      " + comment("Left out: " + counted(suggestion.rules_left_out, "rarer rule", "rarer rules"));
  }
  if (!suggestion.unfixable.empty()) yaml += '\n' + comment("No rule is suggested for these:");
  for (const std::string& line : suggestion.unfixable) yaml += comment("  " + line);
  if (suggestion.unfixable_left_out > 0) yaml += comment(fmt::format("  and {} more", suggestion.unfixable_left_out));
  return yaml;
}

}  // namespace space::planner
