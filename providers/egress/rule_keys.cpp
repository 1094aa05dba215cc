#include "providers/egress/rule_keys.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "providers/egress/authorities.hpp"
#include "providers/egress/rules.hpp"
#include "providers/sdk/types.hpp"
#include "support/base/error.hpp"
#include "support/base/suggest.hpp"
#include "support/policy/policy.hpp"
#include "support/policy/url.hpp"

namespace space::providers {
namespace {

using policy::Protocol;
using policy::Rule;

constexpr size_t kMostRules = 10'000;
constexpr size_t kMostDetailedRules = 2'000;
constexpr size_t kMostPaths = 5'000;
constexpr size_t kMostMethods = 32;
constexpr Bytes kMostAuthorities = Bytes::mib(2);
constexpr uint16_t kHttpsPort = 443;

// The keys of one rule that is written as a map.
class Keys {
 public:
  Keys(const Value& value, Reading& reading) : value_(&value), reading_(&reading) {}

  bool has(std::string_view key) const { return value_->find(key) != nullptr; }
  bool sound() const { return sound_; }

  void error(std::string_view key, std::string cause, std::string remedy) {
    reading_->error({has(key) ? value_->find(key)->key_span : value_->place(), std::move(cause), std::move(remedy)});
    sound_ = false;
  }

  void warn(std::string_view key, std::string cause, std::string remedy) {
    reading_->warn({value_->find(key)->place(), std::move(cause), std::move(remedy)});
  }

  void forbid(std::initializer_list<std::string_view> keys, std::string_view beside, std::string_view remedy) {
    for (const std::string_view key : keys) {
      if (has(key)) error(key, fmt::format("{} cannot go with {}", key, beside), std::string(remedy));
    }
  }

 private:
  const Value* value_;
  Reading* reading_;
  bool sound_ = true;
};

// An empty list never means "any".
Type some_of(const Type& item, std::string remedy) {
  return types::refined(types::set(item), [remedy = std::move(remedy)](Json items, const Value& value, Reading&) {
    if (value.items().empty()) throw Error("empty_list", fmt::format("{} is empty", value.label()), remedy);
    return items;
  });
}

Type short_rule() {
  return types::scalar("host", [](const Value& value, Reading&) { return to_json(parse_short_rule(value.text)); });
}

// A misspelt method in a `deny` would deny nothing.
Json read_method(const Value& value, Reading& reading) {
  static const std::vector<std::string> usual{"DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT", "TRACE"};
  std::string method = policy::parse_method(value.text);
  if (method == "ANY" || method == "ALL") {
    throw Error("bad_method", in_quotes(value.text) + " is not an HTTP method", "remove methods to mean any");
  }
  if (const auto meant = nearest_spelling(method, usual); meant && std::ranges::count(usual, method) == 0) {
    reading.warn({value.span, method + " is not a usual method", fmt::format("did you mean {}?", *meant)});
  }
  return method;
}

Record common_keys(std::string range_doc) {
  const auto path = [](std::string_view text) { return policy::PathPattern::parse(text).text(); };
  const auto range = [](std::string_view text) { return policy::AddressRange::parse(text).text(); };
  return {{{.name = "host",
            .type = short_rule(),
            .doc = "A name, `*.` and a name for every host at any depth below it, or `*` for every host."},
           {.name = "port",
            .type = some_of(types::integer(1, UINT16_MAX), "name a port, or remove the key to mean 80 and 443"),
            .doc = "The TCP ports.",
            .fallback_doc = "80 and 443"},
           {.name = "methods",
            .type = some_of(types::scalar("method", read_method), "name a method, or remove the key to mean any"),
            .doc = "The HTTP methods. `GET` includes `HEAD`.",
            .fallback_doc = "any"},
           {.name = "paths",
            .type = some_of(types::parsed("pattern", path), "name a path, or remove the key to mean any"),
            .doc = "The paths. `*` is one segment, and a final `**` is any number.",
            .fallback_doc = "any"},
           {.name = "range", .type = types::parsed("addresses", range), .doc = std::move(range_doc)}}};
}

template <typename Enum>
Type choice_of() {
  constexpr auto kNames = enum_names(Enum{});
  return types::choice(std::vector<std::string>(kNames.begin(), kNames.end()));
}

Record allow_keys() {
  Record record = common_keys(
      "Alone: raw TCP to these addresses. With `host`: private or other refused addresses that it may resolve to.");
  record.fields.insert(
      record.fields.end(),
      {{.name = "protocol",
        .type = choice_of<Protocol>(),
        .doc = "With `passthrough` the gateway does not end TLS, and with `tcp` it passes any bytes.",
        .fallback_doc = "`http`"},
       {.name = "upstream",
        .type = types::parsed("host:port", policy::parse_upstream),
        .doc = "A server of yours to connect to in place of the host. It may be a private address."},
       {.name = "ca",
        .type = authorities_file(),
        .doc = "A PEM file of authorities that may also vouch for the server."},
       {.name = "credential", .type = types::reference("credential"), .doc = "What the gateway adds to the requests."},
       {.name = "as",
        .type = choice_of<policy::CredentialForm>(),
        .doc = "How: in its own header, as the password of basic authentication, or for its placeholder in a form.",
        .fallback_doc = "`header`"}});
  return record;
}

void finish_range_alone(Rule& rule, Keys& keys) {
  keys.forbid({"methods", "paths", "upstream", "ca", "credential"}, "a range alone, which is raw TCP",
              "add the host, which may then resolve into the range");
  if (keys.has("protocol") && rule.protocol != Protocol::kTcp) {
    keys.error("protocol", "a range alone is raw TCP", "remove protocol, or add a host");
  }
  rule.protocol = Protocol::kTcp;
}

void check_range_of_host(const Rule& rule, Keys& keys) {
  keys.forbid({"upstream"}, "range", "remove the range: an upstream may be at any address");
  const auto holds_it = [&](const policy::AddressRange& refused) { return refused.contains(*rule.range); };
  if (!rule.range->is_one_address() && std::ranges::none_of(policy::refused_ranges(), holds_it)) {
    keys.warn("range", fmt::format("{} changes nothing: it lies inside no range that is refused", rule.range->text()),
              "a host may resolve to any public address already; name a private range, such as 10.1.0.0/16");
  }
}

void finish_allow(Rule& rule, bool has_port, Keys& keys) {
  if (rule.host.empty()) {
    finish_range_alone(rule, keys);
  } else if (rule.protocol != Protocol::kHttp) {
    keys.forbid({"methods", "paths", "ca", "credential"}, fmt::format("protocol: {}", name_of(rule.protocol)),
                "the gateway does not see those requests; remove one of the two");
  }
  if (rule.host.matches_all()) {
    keys.forbid({"credential"}, "the host \"*\"", "any site could take it; name the hosts that it is for");
    keys.forbid({"upstream", "range"}, "the host \"*\"", "that is the public internet alone; name the hosts");
  } else if (rule.range && !rule.host.empty()) {
    check_range_of_host(rule, keys);
  }
  if (keys.has("as") && !keys.has("credential")) keys.error("as", "as goes with credential only", "add a credential");
  if (!has_port && rule.protocol == Protocol::kPassthrough) rule.ports = {kHttpsPort};
  if (!has_port && rule.protocol == Protocol::kTcp)
    keys.error("port", "raw TCP needs a port", "add one, as in port: 22");
}

void finish_deny(Rule& rule, bool has_port, Keys& keys) {
  if (!rule.range) return;
  keys.forbid({"host", "methods", "paths"}, "range in a deny rule",
              "write one rule for the range, and one for the host");
  if (!has_port) rule.ports.clear();
}

// A required key that is only misspelt has been reported once already.
bool has_misspelt_host(const Value& value) {
  return std::ranges::any_of(value.children, [](const Value& member) {
    return nearest_spelling(member.key, std::array<std::string_view, 2>{"host", "range"}).has_value();
  });
}

// So that a module can pass on an input that may be null. Never for keys whose absence means "any".
bool is_left_out(const Value& member) {
  constexpr std::array<std::string_view, 5> kOptional{"as", "ca", "credential", "range", "upstream"};
  return member.shape == Value::Shape::kNothing && member.origin && std::ranges::count(kOptional, member.key) != 0;
}

using Finish = void (*)(Rule& rule, bool has_port, Keys& keys);

// Null if a part of it had a mistake.
Json read_long_rule(const Record& record, Finish finish, Value value, Reading& reading) {
  std::vector<Value> members(value.children.begin(), value.children.end());
  std::erase_if(members, is_left_out);
  value.children = members;
  Json fields = record.read(value, reading);
  Keys keys(value, reading);
  if (!keys.has("host") && !keys.has("range")) {
    if (!has_misspelt_host(value)) {
      keys.error("host", R"(this rule needs the key "host" or "range")", "add host: <host>");
    }
    return {};
  }
  const auto is_faulty = [&](const Field& field) { return keys.has(field.name) && fields[field.name].is_null(); };
  if (std::ranges::any_of(record.fields, is_faulty)) return {};

  const auto named = from_json<Rule>(fields["host"]);
  fields.erase("host");
  auto rule = from_json<Rule>(fields);
  rule.host = named.host;
  rule.ports = keys.has("port") ? from_json<std::vector<uint16_t>>(fields["port"]) : named.ports;
  const bool host_has_port = named.ports.size() == 1;
  if (host_has_port && keys.has("port")) {
    keys.error("port", "this rule has a port in its host as well", "keep one of the two");
  }
  if (std::ranges::count(rule.methods, "GET") != 0) std::erase(rule.methods, "HEAD");
  if (rule.methods.size() > kMostMethods) {
    keys.error("methods", fmt::format("methods has more than the limit of {}", kMostMethods), "remove it to mean any");
  }
  if (std::ranges::any_of(rule.paths, &policy::PathPattern::matches_all)) rule.paths.clear();
  finish(rule, host_has_port || keys.has("port"), keys);
  return keys.sound() ? to_json(rule) : Json();
}

// `list` is "allow" or "deny".
Type one_rule(const std::string& list, const Record& record, Finish finish) {
  Json as_map = record.json_schema();
  as_map.set("type", "object");
  const auto needs = [](const char* key) { return Json::object({{"required", Json::array({key})}}); };
  as_map.set("anyOf", Json::array({needs("host"), needs("range")}));
  return {"rules", Json::object({{"anyOf", Json::array({Json::object({{"type", "string"}}), as_map})}}),
          [list, record, finish, host = short_rule()](const Value& value, Reading& reading) {
            Json rule = value.is_map() ? read_long_rule(record, finish, value, reading) : host.read(value, reading);
            if (!rule.is_null()) reading.note_place(place_key(list, from_json<Rule>(rule)), value.span);
            return rule;
          },
          record.fields};
}

void check_size(const std::vector<Rule>& rules, size_t written, const Value& list) {
  const auto check = [&](size_t count, size_t limit, std::string_view what) {
    if (count <= limit) return;
    throw Error("too_large", fmt::format("{} has more than the limit of {} {}", list.label(), limit, what),
                "use wildcards, or several policies");
  };
  size_t detailed = 0;
  size_t paths = 0;
  size_t authorities = 0;
  for (const Rule& rule : rules) {
    if (rule != Rule{.host = rule.host, .ports = rule.ports, .upstream = rule.upstream}) ++detailed;
    paths += rule.paths.size();
    authorities += rule.ca.size();
  }
  check(written, kMostRules, "rules");
  check(detailed, kMostDetailedRules, "rules with other keys than host, port and upstream");
  check(paths, kMostPaths, "paths");
  check(authorities, kMostAuthorities.count(), "bytes of certificates");
}

Type list_of(const Type& rule) {
  return types::refined(types::list(rule), [](const Json& items, const Value& value, Reading&) {
    const std::vector<Rule> rules = rules_of(items);
    check_size(rules, items.items().size(), value);
    return canonical_list(rules);
  });
}

}  // namespace

Type allow_rules() {
  return list_of(types::refined(one_rule("allow", allow_keys(), finish_allow), [](Json rule, const Value&, Reading&) {
    if (std::ranges::count(rule["ports"].items(), Json(policy::kDnsPort)) != 0) {
      throw Error("bad_port", "port 53 cannot be allowed", "the gateway answers DNS itself, for the allowed names");
    }
    return rule;
  }));
}

Type deny_rules() {
  const Record keys = common_keys("In place of `host`: addresses that nothing may lead to, by default on any port.");
  return list_of(one_rule("deny", keys, finish_deny));
}

}  // namespace space::providers
