#include "providers/egress/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/policy/matcher.hpp"

namespace space::providers {
namespace {

constexpr uint16_t kHttpPort = 80;
constexpr uint16_t kHttpsPort = 443;

// Without what is unset, so that a stored rule still compares equal once a later release has added a field.
Json long_form(const policy::Rule& rule) {
  static const Json unset = to_json(policy::Rule{});
  Json::Members members = to_json(rule).members();
  std::erase_if(members,
                [](const auto& member) { return member.first != "ports" && member.second == unset[member.first]; });
  return Json::object(std::move(members));
}

}  // namespace

policy::Rule parse_short_rule(std::string_view text) {
  const size_t colon = text.rfind(':');
  const auto port = colon == std::string_view::npos ? std::nullopt : parse_integer(text.substr(colon + 1));
  if (!port) return {.host = policy::HostPattern::parse(text)};
  if (*port < 1 || *port > UINT16_MAX) {
    throw Error("bad_port", fmt::format("{} is not a port", *port), "a port is from 1 to 65535");
  }
  return {.host = policy::HostPattern::parse(text.substr(0, colon)), .ports = {static_cast<uint16_t>(*port)}};
}

std::vector<policy::Rule> rules_of(const Json& items) {
  std::map<policy::Rule, std::set<uint16_t>> merged;
  std::vector<policy::Rule> for_all_ports;
  for (const Json& item : items.items()) {
    auto rule = item.is_string() ? parse_short_rule(item.as_string()) : from_json<policy::Rule>(item);
    const std::vector<uint16_t> ports = std::exchange(rule.ports, {});
    if (ports.empty()) for_all_ports.push_back(rule);
    merged[std::move(rule)].insert(ports.begin(), ports.end());
  }
  for (const policy::Rule& rule : for_all_ports) merged[rule].clear();
  std::vector<policy::Rule> rules;
  rules.reserve(merged.size());
  for (const auto& [rule, ports] : merged) rules.emplace_back(rule).ports.assign(ports.begin(), ports.end());
  return rules;
}

Json canonical_list(const std::vector<policy::Rule>& rules) {
  Json items = Json::array();
  for (policy::Rule rule : rules) {
    if (rule != policy::Rule{.host = rule.host, .ports = rule.ports}) {
      items.push_back(long_form(rule));
      continue;
    }
    const auto is_default = [](uint16_t port) { return port == kHttpPort || port == kHttpsPort; };
    if (std::ranges::count_if(rule.ports, is_default) == 2) {
      items.push_back(rule.host.text());
      std::erase_if(rule.ports, is_default);
    }
    for (const uint16_t port : rule.ports) items.push_back(fmt::format("{}:{}", rule.host.text(), port));
  }
  return items;
}

std::string place_key(std::string_view list, const policy::Rule& rule) {
  return fmt::format("{} {}{}{}", list, policy::describe(rule), rule.credential.empty() ? "" : " ", rule.credential);
}

}  // namespace space::providers
