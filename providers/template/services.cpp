#include "providers/template/services.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "guest/protocol/commands.hpp"
#include "providers/sdk/types.hpp"
#include "providers/template/guest_files.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::providers {
namespace {

constexpr size_t kLongestName = 63;
constexpr Duration kLongestTimeout = 1h;

bool is_visible(char c) { return c > ' ' && c < 0x7F; }

std::string service_name(std::string_view text) {
  const auto is_letter = [](char c) { return c >= 'a' && c <= 'z'; };
  const auto fits = [&](char c) { return is_letter(c) || (c >= '0' && c <= '9') || c == '-' || c == '_'; };
  if (text.empty() || text.size() > kLongestName || !is_letter(text.front()) || !std::ranges::all_of(text, fits)) {
    throw Error("bad_name", in_quotes(text) + " is not the name of a service",
                fmt::format("write up to {} of a-z, 0-9, - and _, with a letter first", kLongestName));
  }
  return std::string(text);
}

std::string probe_path(std::string_view text) {
  if (!text.starts_with('/') || !std::ranges::all_of(text, is_visible)) {
    throw Error("bad_path", in_quotes(text) + " is not the path of a URL",
                "write one such as /health, with %20 for a space");
  }
  return std::string(text);
}

std::string probe_timeout(std::string_view text) {
  const Duration timeout = parse_duration(text);
  if (timeout < 1s || timeout > kLongestTimeout || timeout % 1s != 0ms) {
    throw Error("bad_duration", "timeout must be whole seconds from 1s to 1h, not " + in_quotes(text));
  }
  return fmt::format("{}s", timeout / 1s);
}

Type shell_command() {
  Type type = types::refined(types::guest_text(Bytes(64 << 10)), [](Json command, const Value& value, Reading&) {
    if (trim(command.as_string()).empty()) throw Error("bad_command", fmt::format("{} is empty", value.label()));
    return command;
  });
  type.convert = [convert = std::move(type.convert)](const Value& value, Reading& reading) {
    if (value.is_list()) {
      throw Error("bad_command", "command must be text, not a list", "write it as one line for the shell");
    }
    return convert(value, reading);
  };
  return type;
}

Json check_probe(Json probe, const Value& value, Reading& /*reading*/) {
  const auto is_there = [&](const char* key) { return value.find(key) != nullptr; };
  // Any other key has been reported as unknown, and may be one of the two, misspelt.
  const bool has_other =
      std::ssize(value.children) > std::ranges::count_if(std::array{"port", "path", "command", "timeout"}, is_there);
  if (is_there("port") == is_there("command") && (is_there("port") || !has_other)) {
    throw Error("bad_probe", "ready takes exactly one of port and command",
                "write, for example, ready: {port: 8000, path: /health}");
  }
  if (is_there("path") && is_there("command")) throw Error("bad_probe", "path goes with port only");
  return probe;
}

Type probe() {
  const Record record{
      {{.name = "port", .type = types::integer(1, 65535), .doc = "It is ready once this port takes a connection."},
       {.name = "path",
        .type = types::parsed("URL path", probe_path),
        .doc = "With `port`: an HTTP GET of this must also get a status from 200 to 399."},
       {.name = "command", .type = shell_command(), .doc = "It is ready once this shell command exits with 0."},
       {.name = "timeout",
        .type = types::parsed("1s to 1h", probe_timeout),
        .doc = "How long it may take.",
        .fallback = "60s"}}};
  return types::refined(types::record(record), check_probe);
}

}  // namespace

Type services() {
  const Record service{
      {{.name = "command",
        .type = shell_command(),
        .doc = "A shell command that stays in the foreground.",
        .required = true},
       {.name = "ready",
        .type = probe(),
        .doc = "How to tell that it is ready: a `port` or a `command`.",
        .fallback_doc = "it has run for a second"},
       {.name = "user",
        .type = types::parsed("name or number", user_name),
        .doc = "Who it runs as, with an optional `:group`.",
        .fallback_doc = "the template's"},
       {.name = "workdir",
        .type = types::parsed("absolute path", canonical_guest_path),
        .doc = "Where it starts.",
        .fallback_doc = "the template's"},
       {.name = "env", .type = types::environment(), .doc = "Environment variables, over all others."}}};
  return types::map("map of services", service_name, types::record(service));
}

void check_service_count(const Json& attributes, const Value& body, Reading& reading) {
  if (attributes.find("services") == nullptr) return;
  std::set<std::string> names;
  for (const Json* each = &attributes; each != nullptr;) {
    for (const auto& [name, service] : (*each)["services"].members()) names.insert(name);
    const Json* parent = (*each)["from"].find("template");
    each = parent == nullptr ? nullptr : &reading.attributes_of(Address::from_json(*parent));
  }
  if (names.size() <= guest::kMaxServices) return;
  reading.error({body.find("services")->key_span,
                 fmt::format("a template has at most {} services, with those that it inherits, and this has {}",
                             guest::kMaxServices, names.size()),
                 "let one service start several programs"});
}

wire::Services services_of(const Json& services) {
  wire::Services all;
  for (const auto& [name, keys] : services.members()) {
    // The keys user, workdir and env have the names of CommandDefaults' own fields.
    wire::Service& service = all[name] = {keys["command"].as_string(), from_json<wire::CommandDefaults>(keys)};
    const Json& ready = keys["ready"];
    if (const Json* port = ready.find("port")) service.ready_port = from_json<uint16_t>(*port);
    if (const Json* path = ready.find("path")) service.ready_path = path->as_string();
    if (const Json* command = ready.find("command")) service.ready_command = command->as_string();
    if (const Json* timeout = ready.find("timeout")) service.ready_timeout = parse_duration(timeout->as_string()) / 1s;
  }
  return all;
}

std::string user_name(std::string_view text) {
  const auto fits = [](char c) { return is_visible(c) && c != '/'; };
  if (text.empty() || text.starts_with('-') || !std::ranges::all_of(text, fits)) {
    throw Error("bad_user", in_quotes(text) + " is not a user", "write a name or a number, such as root or 1000");
  }
  return std::string(text);
}

}  // namespace space::providers
