#include <fmt/core.h>

#include <memory>
#include <set>

#include "cli/command.hpp"
#include "cli/stack/installation.hpp"
#include "cli/stack/local_server.hpp"
#include "cli/terminal.hpp"
#include "planner/state/migrations.hpp"
#include "server/client/client.hpp"
#include "server/e2b/templates.hpp"
#include "server/runtime/tokens.hpp"
#include "support/base/program.hpp"
#include "support/base/text.hpp"
#include "support/base/units.hpp"

namespace space::cli {
namespace {

struct EnvArguments {
  std::optional<std::string> fleet;
  std::vector<std::string> pools;
  std::optional<std::string> life;
  std::string format = "text";
};

struct Access {
  std::string url;
  Secret token;
};

using Pools = std::vector<server::e2b::PoolName>;

// A pool is named as the SDK names it, so `base` may be that of a module.
std::vector<std::string> addresses_of(const std::vector<std::string>& names, const std::string& fleet, Pools pools) {
  std::erase_if(pools, [&](const server::e2b::PoolName& pool) { return pool.fleet != fleet; });
  std::vector<std::string> addresses;
  for (const std::string& name : names) {
    const auto pool = server::e2b::pool_named(pools, name);
    if (!pool) {
      throw Error("pool_not_found", fmt::format("fleet {} has no pool {}", fleet, printable(name)),
                  "declare it, and run `space apply`");
    }
    addresses.push_back(pool->address);
  }
  return addresses;
}

server::TokenRequest request_in(const EnvArguments& arguments, const Pools& pools) {
  std::set<std::string> fleets;
  for (const server::e2b::PoolName& pool : pools) fleets.insert(pool.fleet);
  if (arguments.fleet ? !fleets.contains(*arguments.fleet) : fleets.empty()) {
    throw Error(
        "pool_not_found",
        arguments.fleet ? fmt::format("fleet {} has no pool", printable(*arguments.fleet)) : "no fleet has a pool",
        fmt::format("declare one, such as with the module builtin/e2b, and run `space apply`{}",
                    setting("SPACE_SERVER") ? "; only the pools that SPACE_TOKEN has count" : ""));
  }
  if (!arguments.fleet && fleets.size() > 1) {
    throw Error("usage", "several fleets have pools: " + join({fleets.begin(), fleets.end()}, ", "),
                "choose one with --fleet");
  }
  const std::string fleet = arguments.fleet.value_or(*fleets.begin());
  server::TokenRequest request{.name = "e2b",
                               .role = server::Role::kRun,
                               .fleets = {fleet},
                               .pools = addresses_of(arguments.pools, fleet, pools)};
  if (arguments.life) request.life = std::chrono::floor<std::chrono::seconds>(parse_duration(*arguments.life));
  return server::checked_request(std::move(request));
}

void tell_of(const server::Token& token) {
  tell(fmt::format("The key is the new token {} for fleet {}, which expires at {}.", token.id, token.fleets.at(0),
                   token.expires_at));
}

Access local_access(const EnvArguments& arguments) {
  server::Databases databases(open_installation(Need::kChange).database_url);
  databases.with_session(planner::migrate);
  const auto server = running_server(Home::find());
  if (!server || server->e2b_url.empty()) {
    throw Error("not_running", "the embedded server is not running",
                "`space local status` names its log; for a cluster, set SPACE_SERVER");
  }
  const server::TokenRequest request = request_in(arguments, server::e2b::visible_pools(databases, {}));
  const server::NewToken made = server::create_token(databases, nullptr, server::random_id(), request);
  tell_of(made.token);
  return {.url = server->e2b_url, .token = made.secret};
}

bool may_make_tokens(const server::Client& client) {
  try {
    client.call("GET", "/v1/tokens?limit=1");
    return true;
  } catch (const Error& error) {
    if (error.code() != "forbidden") throw;
    return false;
  }
}

Access remote_access(const server::Client& client, const EnvArguments& arguments) {
  Pools pools;
  const Json listed = client.call("GET", "/v1/pools");
  for (const Json& pool : listed["items"].items())
    pools.push_back({pool["fleet"].as_string(), pool["pool"].as_string()});
  if (setting("SPACE_CA")) {
    tell(
        "warning: the SDK does not read SPACE_CA, so name that certificate in SSL_CERT_FILE, or for Node in "
        "NODE_EXTRA_CA_CERTS");
  }
  Access access{.url = client.options().origin};
  if (!arguments.fleet && arguments.pools.empty() && !arguments.life && !may_make_tokens(client)) {
    tell("The key is SPACE_TOKEN, since only an admin's token makes others.");
    access.token = Secret(setting("SPACE_TOKEN").value());
    return access;
  }
  const server::TokenRequest request = request_in(arguments, pools);
  Json body = Json::object({{"name", request.name},
                            {"role", to_json(request.role)},
                            {"fleets", to_json(request.fleets)},
                            {"pools", to_json(request.pools)}});
  if (request.life) body.set("ttl_seconds", request.life->count());
  const Json made = client.call("POST", "/v1/tokens", body);
  tell_of(from_json<server::Token>(made));
  access.token = Secret(made["secret"].as_string());
  return access;
}

int print_environment(const EnvArguments& arguments) {
  const auto client = server::Client::from_settings();
  const Access access = client ? remote_access(*client, arguments) : local_access(arguments);
  // What is left unset would lead to E2B's own service.
  const Json variables = Json::object({{"E2B_API_KEY", server::e2b::key_of_token(access.token).reveal()},
                                       {"E2B_API_URL", access.url},
                                       {"E2B_DOMAIN", server::e2b::kNoDomain},
                                       {"E2B_SANDBOX_URL", access.url}});
  if (arguments.format == "json") {
    print(variables.dump_indented() + '\n');
    return 0;
  }
  for (const auto& [name, value] : variables.members()) {
    print(fmt::format("export {}={}\n", name, shell_quoted(value.as_string())));
  }
  return 0;
}

}  // namespace

void add_e2b(Command& root) {
  const auto arguments = std::make_shared<EnvArguments>();
  root.subcommand("e2b", "Run programs that were written for E2B's SDK")
      .subcommand("env", "Make a key, and print the variables that point the SDK at this installation")
      .option("--fleet", arguments->fleet, "The key's fleet; the only one that has a pool if left out")
      .option("--pool", arguments->pools, "Limit the key to this pool; may be repeated")
      .option("--ttl", arguments->life, "How long the key lasts, such as 12h; 90d if left out")
      .choice("--format", arguments->format, {"text", "json"}, "The form of the output")
      .action([arguments] { return print_environment(*arguments); });
}

}  // namespace space::cli
