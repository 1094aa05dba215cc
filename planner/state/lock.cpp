#include "planner/state/lock.hpp"

#include <fmt/core.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/crypto/hash.hpp"

namespace space::planner {
namespace {

// The server takes a moment to see that a killed holder is gone, and a new holder takes one to write its name.
constexpr Duration kLeastWait = 250ms;
constexpr Duration kWaitForName = 5s;
constexpr Duration kRetryInterval = 50ms;

constexpr std::string_view kHoldingBackend = R"(
  SELECT pid FROM pg_locks
  WHERE locktype = 'advisory' AND granted AND objsubid = 1 AND (classid::bigint << 32 | objid::bigint) = $1
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))";

// 60 bits of a hash, so that a fleet needs no row to be locked. Every release must derive the same key.
std::string key_of(const std::string& fleet) {
  const std::string digest = crypto::digest_of("space fleet " + fleet);
  return std::to_string(std::stoll(digest.substr(digest.find(':') + 1, 15), nullptr, 16));
}

bool try_lock(const Query& query, const std::string& fleet) {
  if (query("SELECT pg_try_advisory_lock($1::bigint)", {key_of(fleet)}).at(0).at(0) != "t") return false;
  const LockHolder us = this_process();
  query("DELETE FROM space.lock_holders WHERE fleet = $1", {fleet});
  query("INSERT INTO space.lock_holders VALUES ($1, pg_backend_pid(), $2, $3, $4, now())",
        {fleet, us.user, us.host, std::to_string(us.pid)});
  return true;
}

}  // namespace

LockHolder this_process() {
  std::array<char, 4096> buffer{};
  passwd entry{};
  passwd* found = nullptr;
  ::getpwuid_r(::getuid(), &entry, buffer.data(), buffer.size(), &found);
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  return {.user = found != nullptr ? printable(found->pw_name) : std::to_string(::getuid()),
          .host = printable(host.data()),
          .pid = ::getpid()};
}

void take_lock(Session& session, const std::string& fleet, const LockWait& wait) {
  const Deadline briefly(kLeastWait);
  const Deadline named(std::max(wait.timeout, kLeastWait));
  const Deadline nameless(std::max(wait.timeout, kWaitForName));
  for (bool told = false;;) {
    bool taken = false;
    std::optional<LockHolder> holder;
    session.write([&](const Query& query) {
      taken = try_lock(query, fleet);
      if (!taken) holder = lock_holder(query, fleet);
    });
    if (taken) return;
    if ((holder ? named : nameless).expired()) {
      throw Error("fleet_locked",
                  fmt::format("fleet {} is locked by {}", fleet, holder ? holder->text() : "another database session"),
                  "wait until that run ends, as --lock-timeout 10m does; the lock ends with its holder");
    }
    if (holder && briefly.expired() && wait.on_wait && !std::exchange(told, true)) wait.on_wait(*holder);
    nameless.pause(kRetryInterval);
  }
}

void release_lock(Session& session, const std::string& fleet) {
  session.read([&](const Query& query) { query("SELECT pg_advisory_unlock($1::bigint)", {key_of(fleet)}); });
}

void check_lock(const Query& query, const std::string& fleet) {
  if (!query(fmt::format("{} AND pid = pg_backend_pid()", kHoldingBackend), {key_of(fleet)}).empty()) return;
  throw Error("lock_lost", fmt::format("this run no longer holds the lock of fleet {}", fleet),
              "run it again, connected to PostgreSQL itself and not to a transaction pooler");
}

std::optional<LockHolder> lock_holder(const Query& query, const std::string& fleet) {
  const auto rows = query(fmt::format(R"(
    SELECT user_name, host, pid, to_char(since AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"')
    FROM space.lock_holders WHERE fleet = $2 AND backend_pid IN ({}))",
                                      kHoldingBackend),
                          {key_of(fleet), fleet});
  if (rows.empty()) return std::nullopt;
  const Row& row = rows.front();
  return LockHolder{.user = row[0], .host = row[1], .pid = parse_integer(row[2]).value_or(0), .since = row[3]};
}

}  // namespace space::planner
