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
    changed_at = excluded.changed_at, generation = excluded.generation, data_key = excluded.data_key)";
constexpr std::string_view kInsertRow = R"(
  INSERT INTO space.credential_values AS held (fleet, name, scope, holder, sealed, revoked, source, author, changed_at,
                                               generation, data_key))";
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
  std::optional<wire::LockedValue> locked;  // in place of `value`
  std::string locked_digest;  // so that an apply can tell an unchanged source while the customer's key is away
  SPACE_FIELDS(value, revoked, locked, locked_digest)

  // Empty if there is no value.
  std::string digest() const { return value ? crypto::digest_of(value->secret.reveal()) : locked_digest; }
  std::string data_key() const { return locked ? locked->key_id : ""; }
  const char* is_revoked() const { return value || locked ? "f" : "t"; }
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
    if (store.moves_values_) store.move_values();
    if (!store.is_changed_) return;
    query("DELETE FROM space.credential_keys WHERE id NOT IN (SELECT data_key FROM space.credential_values)", {});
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
  if (found->id() != key_id_ && keys_->earlier) {
    for (const crypto::SealingKey& earlier : keys_->earlier()) {
      if (earlier.id() == key_id_) found = earlier;
    }
  }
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

std::string Store::sealed(const Slot& slot, const Contents& contents) {
  return key().seal(Secret(to_json(contents).dump()), context_of(slot));
}

bool Store::is_as_wanted(const Slot& slot, const Contents& contents) const {
  return !locks_ || locks_->fleet() != slot.fleet || locks_->is_as_wanted(slot.name, contents.data_key());
}

void Store::put_value(const Slot& slot, Contents& contents, const Secret& value) {
  contents.locked = locks_ && locks_->fleet() == slot.fleet ? locks_->lock(slot.name, value) : std::nullopt;
  contents.locked_digest = contents.locked ? crypto::digest_of(value.reveal()) : "";
  contents.value = contents.locked ? std::nullopt : std::optional(SecretField{value});
}

void Store::use_keys(const std::string& fleet, WantedKeys wanted, FindNode node) {
  locks_ = std::make_unique<ValueLocks>(query(), fleet, std::move(wanted), std::move(node));
}

void Store::move_to_keys(const std::string& fleet, WantedKeys wanted, FindNode node) {
  use_keys(fleet, std::move(wanted), std::move(node));
  is_changed_ = locks_->update_keys() || is_changed_;
  moves_values_ = true;
  // The caller may have to note a change before the transaction's end.
  is_changed_ = is_changed_ || !misplaced().empty();
}

std::vector<Slot> Store::misplaced() const {
  std::vector<Slot> slots;
  for (const Row& row : query()(
           "SELECT fleet, name, scope, holder, data_key FROM space.credential_values WHERE fleet = $1 AND NOT revoked",
           {locks_->fleet()})) {
    if (!locks_->is_as_wanted(row[1], row[4])) slots.push_back(slot_of(row));
  }
  return slots;
}

// It comes last, so that a source which has given a value anew spares a visit to a key that may be gone.
void Store::move_values() {
  for (const Slot& slot : misplaced()) {
    Contents contents = contents_of(slot);
    if (contents.digest().empty()) continue;
    put_value(slot, contents,
              contents.locked ? locks_->unlock(slot.name, *contents.locked) : Secret(contents.value->secret));
    query()(fmt::format("UPDATE space.credential_values SET sealed = $5, data_key = $6 WHERE {}", kIsSlot),
            columns_of(slot, {sealed(slot, contents), contents.data_key()}));
  }
}

size_t Store::reseal(const crypto::SealingKey& next) {
  size_t count = 0;
  for (const Row& row : query()("SELECT fleet, name, scope, holder, sealed FROM space.credential_values", {})) {
    const Slot slot = slot_of(row);
    const std::optional<Secret> plain = key().open(row[4], context_of(slot));
    if (!plain) continue;
    query()(fmt::format("UPDATE space.credential_values SET sealed = $5 WHERE {}", kIsSlot),
            columns_of(slot, {next.seal(*plain, context_of(slot))}));
    ++count;
  }
  key_ = next;
  key_id_ = next.id();
  is_changed_ = true;
  return count;
}

void Store::save(const Slot& slot, const Contents& contents, const std::string& source) {
  const LockHolder us = this_process();
  query()(fmt::format("{} VALUES ($1, $2, $3, $4, $5, $6, $7, $8, now(), $9, $10) {}", kInsertRow, kReplaceRow),
          columns_of(slot, {sealed(slot, contents), contents.is_revoked(), source, us.user + "@" + us.host,
                            std::to_string(generation_ + 1), contents.data_key()}));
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
  wire::CredentialValues all{.generation = generation_, .store = id_, .keys = stored_keys(query(), "")};
  for (const Row& row :
       query()("SELECT fleet, name, scope, holder, sealed FROM space.credential_values ORDER BY 1, 2, 3, 4", {})) {
    const Slot slot = slot_of(row);
    const std::optional<Contents> opened = open(slot, row[4]);
    if (!opened) damaged.push_back(slot);
    const Contents contents = opened.value_or(Contents());
    all.values.push_back({slot.name, slot.scope, slot.fleet, slot.holder, contents.value, contents.locked});
  }
  return all;
}

Store::Offer Store::offer(const Slot& slot, const Secret& value, const std::string& source) {
  Contents contents = contents_of(slot);
  if (std::ranges::count(contents.revoked, crypto::digest_of(value.reveal())) != 0) return Offer::kWasRevoked;
  const bool is_same = contents.digest() == crypto::digest_of(value.reveal());
  if (is_same && is_as_wanted(slot, contents)) {
    query()(fmt::format("UPDATE space.credential_values SET source = $5 WHERE {} AND source <> $5", kIsSlot),
            columns_of(slot, {source}));
    return Offer::kUnchanged;
  }
  put_value(slot, contents, value);
  save(slot, contents, source);
  return is_same ? Offer::kUnchanged : Offer::kStored;
}

bool Store::set(const Slot& slot, const Secret& value) {
  Contents contents = contents_of(slot);
  const bool was_revoked = std::erase(contents.revoked, crypto::digest_of(value.reveal())) != 0;
  put_value(slot, contents, value);
  save(slot, contents, "");
  return was_revoked;
}

void Store::revoke(const Slot& slot) {
  Contents contents = contents_of(slot);
  if (!contents.digest().empty()) contents.revoked.push_back(contents.digest());
  if (contents.revoked.size() > kMostRevocationsKept) contents.revoked.erase(contents.revoked.begin());
  save(slot, {.revoked = contents.revoked}, "");
}

bool Store::unset(const Slot& slot) { return remove_where(std::string(kIsSlot), columns_of(slot)) != 0; }

size_t Store::unset_all() { return remove_where("true", {}); }

void Store::copy(const Slot& slot, const std::string& name) {
  Slot other = slot;
  other.name = name;
  const Contents contents = contents_of(slot);
  const auto copied = query()(
      fmt::format("{} SELECT fleet, $5, scope, holder, $6, $7, source, author, changed_at, generation, data_key "
                  "FROM space.credential_values WHERE {} {} WHERE held.generation < excluded.generation RETURNING 1",
                  kInsertRow, kIsSlot, kReplaceRow),
      columns_of(slot, {name, sealed(other, contents), contents.is_revoked()}));
  is_changed_ = is_changed_ || !copied.empty();
}

void Store::let_go_with(const Slot& slot, const std::string& resource_id) {
  query()(fmt::format("UPDATE space.credential_values SET goes_with = $5 WHERE {} AND goes_with <> $5", kIsSlot),
          columns_of(slot, {resource_id}));
}

void Store::begin_new_history() { query()("UPDATE space.credential_store SET id = DEFAULT", {}); }

}  // namespace space::planner
