#include "server/runtime/port_links.hpp"

#include <fmt/core.h>

#include "planner/audit/times.hpp"
#include "server/runtime/locate.hpp"
#include "server/runtime/tokens.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/crypto/hash.hpp"

namespace space::server {
namespace {

constexpr size_t kSecretBytes = 20;
constexpr size_t kMostLinks = 1000;  // of one sandbox

constexpr const char* kInsert = R"(
  INSERT INTO space.port_links (hash, token_id, sandbox_id, port, expires_at)
  SELECT $1, id, $3, $4::integer, least(expires_at, now() + make_interval(secs => $5::integer)) FROM space.tokens
  WHERE id = $2 AND (SELECT count(*) FROM space.port_links WHERE sandbox_id = $3 AND expires_at > now()) < $6::integer
  RETURNING (extract(epoch FROM expires_at) * 1000000)::bigint)";

}  // namespace

NewPortLink create_port_link(Databases& databases, const Caller& caller, const std::string& sandbox_id, uint16_t port,
                             std::chrono::seconds life) {
  locate(databases, caller, sandbox_id);
  Secret secret(to_hex(random_bytes(kSecretBytes)));
  const auto rows =
      databases.run(kInsert, {crypto::digest_of(secret.reveal()), caller.token_id, sandbox_id, std::to_string(port),
                              std::to_string(life.count()), std::to_string(kMostLinks)});
  if (rows.empty()) {
    throw Error("too_many_links", fmt::format("the sandbox has {} links to its ports", kMostLinks),
                "use one of them again, or wait until some expire");
  }
  return {std::move(secret), planner::format_time(parse_integer(rows[0][0]).value())};
}

LinkedPort follow_port_link(Databases& databases, const Secret& secret) {
  const auto rows =
      databases.run("SELECT token_id, sandbox_id, port FROM space.port_links WHERE hash = $1 AND expires_at > now()",
                    {crypto::digest_of(secret.reveal())});
  if (rows.empty()) throw Error("unauthorized", "this link is unknown, or has expired", "ask for a new one");
  return {caller_of(databases, rows[0][0]), rows[0][1], static_cast<uint16_t>(parse_integer(rows[0][2]).value())};
}

void remove_expired_port_links(Databases& databases) {
  databases.run("DELETE FROM space.port_links WHERE expires_at <= now()", {});
}

}  // namespace space::server
