#include "server/runtime/claim_egress.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "providers/egress/rules.hpp"
#include "support/base/error.hpp"

namespace space::server {
namespace {

// One item may stand for a list of it, as in a manifest.
template <typename Item>
std::vector<Item> list_of(const Json& json) {
  return json.is_array() || json.is_null() ? from_json<std::vector<Item>>(json) : std::vector{from_json<Item>(json)};
}

template <typename Item>
std::vector<Item> as_set(std::vector<Item> items) {
  std::ranges::sort(items);
  items.erase(std::ranges::unique(items).begin(), items.end());
  return items;
}

policy::Rule rule_of(const Json& item) {
  const std::string& host = (item.is_string() ? item : item["host"]).as_string();
  policy::Rule rule = providers::parse_short_rule(host);
  if (rule.ports == policy::Rule().ports) rule.ports.clear();
  if (item.is_string()) return rule;
  if (const Json* port = item.find("port")) {
    if (!rule.ports.empty()) throw Error("bad_request", "a rule has a port in its host as well", "keep one of the two");
    rule.ports = as_set(list_of<uint16_t>(*port));
  }
  std::vector<std::string> methods = list_of<std::string>(item["methods"]);
  for (std::string& method : methods) {
    std::ranges::transform(method, method.begin(), [](unsigned char letter) { return std::toupper(letter); });
  }
  rule.methods = as_set(std::move(methods));
  rule.paths = as_set(list_of<policy::PathPattern>(item["paths"]));
  return rule;
}

std::vector<policy::Rule> rules_in(const Json& egress, std::string_view list) {
  std::vector<policy::Rule> rules;
  for (const Json& item : egress[list].items()) {
    try {
      rules.push_back(rule_of(item));
    } catch (const Error& error) {
      // The remedies for a manifest's hosts name keys that a caller does not have.
      throw Error(
          "bad_request", fmt::format("egress.{}[{}]: {}", list, rules.size(), error.cause()),
          error.code() == "bad_host" ? "write a host such as api.example.com or *.example.com" : error.remedy());
    }
  }
  return rules;
}

Json rules_json(const std::vector<policy::Rule>& rules) {
  Json items = Json::array();
  for (const policy::Rule& rule : rules) {
    Json item = Json::object({{"host", rule.host.text()}});
    if (!rule.ports.empty()) item.set("port", to_json(rule.ports));
    if (!rule.methods.empty()) item.set("methods", to_json(rule.methods));
    if (!rule.paths.empty()) item.set("paths", to_json(rule.paths));
    items.push_back(std::move(item));
  }
  return items;
}

}  // namespace

wire::Narrowing narrowing_of(const Json& egress) {
  wire::Narrowing narrowing{.deny = rules_in(egress, "deny")};
  if (egress.find("allow") != nullptr) narrowing.allow = rules_in(egress, "allow");
  return narrowing;
}

Json egress_json(const wire::Narrowing& narrowing) {
  Json egress = Json::object({{"deny", rules_json(narrowing.deny)}});
  if (narrowing.allow) egress.set("allow", rules_json(*narrowing.allow));
  return egress;
}

}  // namespace space::server
