#include "providers/egress/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "providers/sdk/types.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::providers {
namespace {

constexpr size_t kMostRules = 10'000;
constexpr uint16_t kDnsPort = 53;
constexpr uint16_t kHttpPort = 80;
constexpr uint16_t kHttpsPort = 443;
constexpr int64_t kHighestPort = 65535;

// "host" or "host:port".
policy::Rule parse_short_rule(std::string_view text) {
  const size_t colon = text.rfind(':');
  const auto port = colon == std::string_view::npos ? std::nullopt : parse_integer(text.substr(colon + 1));
  if (!port) return {.host = policy::HostPattern::parse(text)};
  if (*port < 1 || *port > kHighestPort) {
    throw Error("bad_port", fmt::format("{} is not a port", *port), "a port is from 1 to 65535");
  }
  return {.host = policy::HostPattern::parse(text.substr(0, colon)), .ports = {static_cast<uint16_t>(*port)}};
}

Json spell(const std::vector<policy::Rule>& rules) {
  Json items = Json::array();
  for (policy::Rule rule : rules) {
    if (!rule.upstream.empty()) {
      items.push_back(to_json(rule));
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

Type ports() {
  return types::refined(types::set(types::integer(1, kHighestPort)), [](Json numbers, const Value& value, Reading&) {
    if (!value.is_text() && value.children.empty()) {
      throw Error("bad_port", "port is empty", "name a port, or remove the key to mean 80 and 443");
    }
    return numbers;
  });
}

Type short_rule() {
  return types::scalar("host", [](const Value& value, Reading&) { return to_json(parse_short_rule(value.text)); });
}

Record long_rule() {
  return {{{.name = "host",
            .type = short_rule(),
            .doc = "A name, or `*.` and a name for every host at any depth below it.",
            .required = true},
           {.name = "port", .type = ports(), .doc = "The TCP ports.", .fallback_doc = "80 and 443"}},
          {"methods", "paths"}};
}

// Null if a part of it had a mistake.
Json read_long_rule(const Record& record, const Value& value, Reading& reading) {
  const Json keys = record.read(value, reading);
  if (keys["host"].is_null()) return {};
  auto rule = from_json<policy::Rule>(keys["host"]);
  if (const Json* numbers = keys.find("port")) {
    if (rule.ports.size() == 1) {
      reading.error({value.find("port")->key_span, "this rule has a port in its host as well", "keep one of the two"});
    }
    rule.ports = from_json<std::vector<uint16_t>>(*numbers);
  }
  if (const Json* upstream = keys.find("upstream")) rule.upstream = upstream->as_string();
  return to_json(rule);
}

// `list` is "allow" or "deny".
Type one_rule(const std::string& list, const Record& record) {
  return {"rules", Json::object({{"anyOf", Json::array({Json::object({{"type", "string"}}), record.json_schema()})}}),
          [list, record, host = short_rule()](const Value& value, Reading& reading) {
            Json rule = value.is_map() ? read_long_rule(record, value, reading) : host.read(value, reading);
            if (!rule.is_null()) reading.note_place(list + " " + rule["host"].as_string(), value.span);
            return rule;
          },
          record.fields};
}

Type list_of(const Type& rule) {
  return types::refined(types::list(rule), [](const Json& items, const Value& value, Reading&) {
    if (items.items().size() > kMostRules) {
      throw Error("too_large", fmt::format("{} has more than the limit of {} rules", value.label(), kMostRules),
                  "use wildcards, or several policies");
    }
    return spell(rules_of(items));
  });
}

}  // namespace

Type allow_rules() {
  Record record = long_rule();
  record.fields.push_back(
      {.name = "upstream",
       .type = types::parsed("host:port", policy::parse_upstream),
       .doc = "A server of yours to connect to in place of the host. It may be a private address."});
  record.planned.insert(record.planned.end(), {"credential", "as", "ca"});
  return list_of(types::refined(one_rule("allow", record), [](Json rule, const Value&, Reading&) {
    if (std::ranges::count(rule["ports"].items(), Json(kDnsPort)) != 0) {
      throw Error("bad_port", "port 53 cannot be allowed", "the gateway answers DNS itself, for the allowed names");
    }
    return rule;
  }));
}

Type deny_rules() { return list_of(one_rule("deny", long_rule())); }

std::vector<policy::Rule> rules_of(const Json& items) {
  std::map<std::pair<policy::HostPattern, std::string>, std::set<uint16_t>> merged;
  for (const Json& item : items.items()) {
    const auto rule = item.is_string() ? parse_short_rule(item.as_string()) : from_json<policy::Rule>(item);
    merged[{rule.host, rule.upstream}].insert(rule.ports.begin(), rule.ports.end());
  }
  std::vector<policy::Rule> rules;
  rules.reserve(merged.size());
  for (const auto& [target, numbers] : merged) {
    rules.push_back({target.first, {numbers.begin(), numbers.end()}, target.second});
  }
  return rules;
}

}  // namespace space::providers
