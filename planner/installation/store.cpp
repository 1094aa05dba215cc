#include "planner/installation/store.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "planner/state/lock.hpp"
#include "planner/state/migrations.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/crypto/hash.hpp"

namespace space::planner {
namespace {

constexpr size_t kMostRevocationsKept = 100;

constexpr std::string_view kIsSlot = "fleet = $1 AND name = $2 AND scope = $3 AND holder = $4";
constexpr std::string_view kReplaceRow = R"(
  ON CONFLICT (fleet, name, scope, holder) DO UPDATE SET
    sealed = excluded.sealed, revoked = excluded.revoked, source = excluded.source, author = excluded.author,
    changed_at = excluded.changed_at, generation = excluded.generation)";
constexpr std::string_view kInsertRow = R"(
  INSERT INTO space.credential_values AS held (fleet, name, scope, holder, sealed, revoked, source, author, changed_at,
                                               generation))";
constexpr const char* kHasLostItsResource = R"(
  goes_with <> '' AND NOT EXISTS (
    SELECT 1 FROM space.resources WHERE id = goes_with AND (id = holder OR address = name)))";

// The slot's columns, and then `more`.
std::vector<std::string> columns_of(const Slot& slot, std::vector<std::string> more = {}) {
  more.insert(more.begin(), {slot.fleet, slot.name, std::string(name_of(slot.scope)), slot.holder});
  return more;
}

Slot slot_of(const Row& row) { return {row[0], row[1], from_json<wire::Scope>(row[2]), row[3]}; }

std::string context_of(const Slot& slot) { return "credential value " + to_json(columns_of(slot)).dump(); }

Error key_error(std::string code, const std::string& problem) {
  return {std::move(code), fmt::format("the stored credentials cannot be opened: {}", problem),
          "nothing is lost: put their key back, or give it in SPACE_CREDENTIAL_KEY; if it is gone for good, "
          "`space credential reset` forgets every value"};
}

}  // namespace

struct Store::Contents {
  std::optional<SecretField> value;
  std::vector<std::string> revoked;  // digests, oldest first. They are sealed too, so nobody can try guesses on them.
  SPACE_FIELDS(value, revoked)
};

std::vector<StoredValue> stored_values(const Query& query, const std::string& fleet) {
  std::vector<StoredValue> values;
  if (!has_credential_tables(query)) return values;
  for (const Row& row : query(R"(
         SELECT fleet, name, scope, holder, revoked, source, author,
                to_char(changed_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"')
         FROM space.credential_values WHERE fleet IN ('', $1))",
                              {fleet})) {
    values.push_back({slot_of(row), row[4] == "t", row[5], row[6], row[7]});
  }
  std::ranges::sort(values, {}, &StoredValue::slot);
  return values;
}

Store::Store(const Query& query, const KeySource& keys, const char* lock) : query_(&query), keys_(&keys) {
  const Row row =
      query(fmt::format("SELECT id, generation, key_id FROM space.credential_store FOR {}", lock), {}).at(0);
  id_ = row[0];
  generation_ = parse_integer(row[1]).value();
  key_id_ = row[2];
}

void Store::change(Session& session, const KeySource& keys, const std::function<void(Store&)>& work) {
  migrate(session);
  session.write([&](const Query& query) {
    Store store(query, keys, "UPDATE");
    store.remove_where(kHasLostItsResource, {});
    work(store);
    if (!store.is_changed_) return;
    query("UPDATE space.credential_store SET generation = generation + 1, key_id = $1", {store.key_id_});
  });
}

void Store::hold(Session& session, const KeySource& keys, const std::function<void(Store&)>& work) {
  migrate(session);
  session.write([&](const Query& query) {
    Store store(query, keys, "SHARE");
    work(store);
  });
}

const crypto::SealingKey& Store::key() {
  if (key_) return *key_;
  std::optional<crypto::SealingKey> found = keys_->find();
  if (query()("SELECT 1 FROM space.credential_values LIMIT 1", {}).empty()) {
    if (!found) found = keys_->make();
    key_id_ = found->id();
  }
  if (!found) throw key_error("no_key", keys_->place + " is missing");
  if (found->id() != key_id_) throw key_error("wrong_key", keys_->place + " is not the key that sealed them");
  return key_.emplace(std::move(*found));
}

std::optional<Store::Contents> Store::open(const Slot& slot, const std::string& sealed) {
  const std::optional<Secret> plain = key().open(sealed, context_of(slot));
  if (!plain) return std::nullopt;
  return from_json<Contents>(Json::parse(plain->reveal()));
}

Store::Contents Store::contents_of(const Slot& slot) {
  const auto rows =
      query()(fmt::format("SELECT sealed FROM space.credential_values WHERE {}", kIsSlot), columns_of(slot));
  return rows.empty() ? Contents() : open(slot, rows[0][0]).value_or(Contents());
}

void Store::save(const Slot& slot, const Contents& contents, const std::string& source) {
  const LockHolder us = this_process();
  query()(fmt::format("{} VALUES ($1, $2, $3, $4, $5, $6, $7, $8, now(), $9) {}", kInsertRow, kReplaceRow),
          columns_of(slot, {key().seal(Secret(to_json(contents).dump()), context_of(slot)), contents.value ? "f" : "t",
                            source, us.user + "@" + us.host, std::to_string(generation_ + 1)}));
  is_changed_ = true;
}

size_t Store::remove_where(const std::string& condition, const std::vector<std::string>& parameters) {
  const size_t count =
      query()(fmt::format("DELETE FROM space.credential_values WHERE {} RETURNING 1", condition), parameters).size();
  is_changed_ = is_changed_ || count != 0;
  return count;
}

std::optional<Secret> Store::value_of(const Slot& slot) {
  const Contents contents = contents_of(slot);
  return contents.value ? std::optional(contents.value->secret) : std::nullopt;
}

wire::CredentialValues Store::all_values(std::vector<Slot>& damaged) {
  wire::CredentialValues all{.generation = generation_, .store = id_};
  for (const Row& row :
       query()("SELECT fleet, name, scope, holder, sealed FROM space.credential_values ORDER BY 1, 2, 3, 4", {})) {
    const Slot slot = slot_of(row);
    const std::optional<Contents> contents = open(slot, row[4]);
    if (!contents) damaged.push_back(slot);
    all.values.push_back({slot.name, slot.scope, slot.fleet, slot.holder, contents ? contents->value : std::nullopt});
  }
  return all;
}

Store::Offer Store::offer(const Slot& slot, const Secret& value, const std::string& source) {
  Contents contents = contents_of(slot);
  if (std::ranges::count(contents.revoked, crypto::digest_of(value.reveal())) != 0) return Offer::kWasRevoked;
  if (contents.value == SecretField{value}) {
    query()(fmt::format("UPDATE space.credential_values SET source = $5 WHERE {} AND source <> $5", kIsSlot),
            columns_of(slot, {source}));
    return Offer::kUnchanged;
  }
  contents.value = {value};
  save(slot, contents, source);
  return Offer::kStored;
}

bool Store::set(const Slot& slot, const Secret& value) {
  Contents contents = contents_of(slot);
  const bool was_revoked = std::erase(contents.revoked, crypto::digest_of(value.reveal())) != 0;
  contents.value = {value};
  save(slot, contents, "");
  return was_revoked;
}

void Store::revoke(const Slot& slot) {
  Contents contents = contents_of(slot);
  if (contents.value) contents.revoked.push_back(crypto::digest_of(contents.value->secret.reveal()));
  if (contents.revoked.size() > kMostRevocationsKept) contents.revoked.erase(contents.revoked.begin());
  contents.value.reset();
  save(slot, contents, "");
}

bool Store::unset(const Slot& slot) { return remove_where(std::string(kIsSlot), columns_of(slot)) != 0; }

size_t Store::unset_all() { return remove_where("true", {}); }

void Store::copy(const Slot& slot, const std::string& name) {
  Slot other = slot;
  other.name = name;
  const Contents contents = contents_of(slot);
  const auto copied = query()(
      fmt::format("{} SELECT fleet, $5, scope, holder, $6, $7, source, author, changed_at, generation "
                  "FROM space.credential_values WHERE {} {} WHERE held.generation < excluded.generation RETURNING 1",
                  kInsertRow, kIsSlot, kReplaceRow),
      columns_of(slot,
                 {name, key().seal(Secret(to_json(contents).dump()), context_of(other)), contents.value ? "f" : "t"}));
  is_changed_ = is_changed_ || !copied.empty();
}

void Store::let_go_with(const Slot& slot, const std::string& resource_id) {
  query()(fmt::format("UPDATE space.credential_values SET goes_with = $5 WHERE {} AND goes_with <> $5", kIsSlot),
          columns_of(slot, {resource_id}));
}

void Store::begin_new_history() { query()("UPDATE space.credential_store SET id = DEFAULT", {}); }

}  // namespace space::planner
