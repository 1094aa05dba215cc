#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <memory>
#include <tuple>

#include "cli/command.hpp"
#include "cli/stack/installation.hpp"
#include "cli/terminal.hpp"
#include "planner/state/migrations.hpp"
#include "server/client/client.hpp"
#include "server/runtime/tokens.hpp"
#include "support/base/text.hpp"
#include "support/base/units.hpp"

namespace space::cli {
namespace {

using server::Token;

struct TokenArguments {
  std::string role;
  std::string name;
  std::vector<std::string> fleets;
  std::vector<std::string> pools;
  std::optional<std::string> life;
  std::string id;
  std::string format = "text";
};

server::TokenRequest request_in(const TokenArguments& arguments) {
  if (arguments.role.empty())
    throw Error("usage", "a token needs a role", "add --role read, run, plan, apply or admin");
  server::TokenRequest request{.name = arguments.name,
                               .role = from_json<server::Role>(arguments.role),
                               .fleets = arguments.fleets,
                               .pools = arguments.pools};
  if (arguments.life) request.life = std::chrono::floor<std::chrono::seconds>(parse_duration(*arguments.life));
  return server::checked_request(std::move(request));
}

server::NewToken make(const server::TokenRequest& request) {
  if (const auto client = server::Client::from_settings()) {
    Json body = Json::object({{"name", request.name},
                              {"role", to_json(request.role)},
                              {"fleets", to_json(request.fleets)},
                              {"pools", to_json(request.pools)}});
    if (request.life) body.set("ttl_seconds", request.life->count());
    const Json made = client->call("POST", "/v1/tokens", body);
    return {.token = from_json<Token>(made), .secret = Secret(made["secret"].as_string())};
  }
  server::Databases databases(open_installation(Need::kChange).database_url);
  databases.with_session(planner::migrate);
  return server::create_token(databases, nullptr, server::random_id(), request);
}

// Null for a database from before tokens, which only a change may migrate.
std::unique_ptr<server::Databases> database_with_tokens() {
  auto databases = std::make_unique<server::Databases>(open_installation(Need::kObserve).database_url);
  size_t version = 0;
  databases->read([&](const planner::Query& query) { version = planner::tables_version(query); });
  return version >= server::kTokensVersion ? std::move(databases) : nullptr;
}

std::vector<Token> all_tokens() {
  const auto client = server::Client::from_settings();
  if (!client) {
    const auto databases = database_with_tokens();
    return databases ? server::list_tokens(*databases, nullptr, "", std::numeric_limits<int>::max())
                     : std::vector<Token>();
  }
  std::vector<Token> tokens;
  for (Json cursor = ""; !cursor.is_null();) {
    const Json page = client->call("GET", "/v1/tokens?limit=1000&cursor=" + http::percent_encode(cursor.as_string()));
    for (const Json& item : page["items"].items()) tokens.push_back(from_json<Token>(item));
    cursor = page["next"];
  }
  return tokens;
}

int create(const TokenArguments& arguments) {
  const server::NewToken made = make(request_in(arguments));
  if (arguments.format == "json") {
    Json token = to_json(made.token);
    token.set("secret", made.secret.reveal());
    print(token.dump_indented() + '\n');
    return 0;
  }
  print(made.secret.reveal() + '\n');
  tell(fmt::format("Made the token {}, which expires at {}. It cannot be shown again.", made.token.id,
                   made.token.expires_at));
  return 0;
}

int list(const TokenArguments& arguments) {
  std::vector<Token> tokens = all_tokens();
  std::ranges::stable_sort(tokens, {}, &Token::created_at);
  if (arguments.format == "json") {
    print(to_json(tokens).dump_indented() + '\n');
    return 0;
  }
  const auto scope = [](const std::vector<std::string>& names) { return names.empty() ? "all" : join(names, ","); };
  std::vector<std::vector<std::string>> rows = {{"ID", "NAME", "ROLE", "FLEETS", "POOLS", "STATE", "EXPIRES"}};
  for (const Token& token : tokens) {
    rows.push_back({token.id, printable(token.name), std::string(name_of(token.role)), scope(token.fleets),
                    printable(scope(token.pools)), token.state, token.expires_at});
  }
  print(tokens.empty() ? "There is no token.\n" : table(rows));
  return 0;
}

int revoke(const TokenArguments& arguments) {
  // It would reach the server's log, as a part of the path.
  if (arguments.id.find('_') != std::string::npos) {
    throw Error("usage", "that is a token's secret, and not its id", "`space token ls` lists the ids");
  }
  if (const auto client = server::Client::from_settings()) {
    client->call("DELETE", "/v1/tokens/" + http::percent_encode(arguments.id));
  } else if (const auto databases = database_with_tokens()) {
    server::revoke_token(*databases, nullptr, printable(arguments.id));
  } else {
    throw Error("not_found", "there is no token");
  }
  tell(fmt::format("Revoked the token {}, and any that it made.", arguments.id));
  return 0;
}

}  // namespace

void add_token(Command& root) {
  const auto arguments = std::make_shared<TokenArguments>();
  const auto roles = enum_names(server::Role());
  Command token = root.subcommand("token", "Make, list and revoke the API's tokens");
  token.subcommand("create", "Make a token, and print it")
      .choice("--role", arguments->role, {roles.begin(), roles.end()}, "What it may do")
      .option("--fleet", arguments->fleets, "Limit it to this fleet; may be repeated")
      .option("--pool", arguments->pools, "Limit it to this pool and its claims; may be repeated")
      .option("--ttl", arguments->life, "How long it lasts, such as 12h; 90d if left out")
      .option("--name", arguments->name, "What lists, logs and history call it")
      .choice("--format", arguments->format, {"text", "json"}, "The form of the output")
      .action([arguments] { return create(*arguments); });
  token.subcommand("ls", "List the tokens, without their secrets")
      .choice("--format", arguments->format, {"text", "json"}, "The form of the output")
      .action([arguments] { return list(*arguments); });
  token.subcommand("revoke", "End a token at once, with those that it made")
      .required("ID", arguments->id, "Its id, from `space token ls`")
      .action([arguments] { return revoke(*arguments); });
}

}  // namespace space::cli
