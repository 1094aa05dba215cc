#include "agent/node/records.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <ctime>

#include "agent/wire/claims.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/log.hpp"
#include "support/base/text.hpp"
#include "support/base/undo.hpp"

namespace space::agent {
namespace {

constexpr int64_t kFormat = 1;
constexpr size_t kMaxLogBytes = size_t{4} << 30U;
// Far longer than any caller can stall between deciding on a goal and sending it.
constexpr int64_t kTombstoneSeconds = 7 * 24 * 3600;
// A request may be as early by the node's clock as it may be late.
constexpr int64_t kFleetingTombstoneSeconds = (2 * wire::kRequestLife / 1s) + 1;
// Blocks set aside past the end, so that a delete can still be recorded on a full disk.
constexpr off_t kSpareBytes = 4 << 20;

std::string line_of(const Record& record) { return to_json(record).dump() + "\n"; }

bool may_be_forgotten(const Record& record, int64_t now) {
  return record.is_tombstone() &&
         record.accepted < now - (record.fleeting ? kFleetingTombstoneSeconds : kTombstoneSeconds);
}

}  // namespace

Records::Records(fs::path file) : path_(std::move(file)) {
  load();
  if (size_ == 0) {
    compact();
  } else {
    file_ = Fd::open(path_, O_WRONLY | O_APPEND);
  }
}

std::optional<Record> Records::find(const std::string& id) const {
  const auto found = peek(id);
  return found ? std::optional(*found) : std::nullopt;
}

std::shared_ptr<const Record> Records::peek(const std::string& id) const {
  const auto known = known_.lock();
  const auto found = known->records.find(id);
  return found == known->records.end() ? nullptr : found->second;
}

std::vector<std::shared_ptr<const Record>> Records::peek_all() const {
  std::vector<std::shared_ptr<const Record>> all;
  for (const auto known = known_.lock(); const auto& [id, record] : known->records) {
    if (!record->is_tombstone()) all.push_back(record);
  }
  return all;
}

std::vector<std::string> Records::ids_of(const std::optional<std::string>& fleet) const {
  std::vector<std::string> ids;
  for (const auto& record : peek_all()) {
    if (!fleet || record->fleet == *fleet) ids.push_back(record->goal.id);
  }
  return ids;
}

void Records::update(const std::vector<std::string>& ids, const std::function<bool(size_t, Record&)>& change) {
  std::unique_lock turn(write_turn_);
  std::vector<Record> changed;
  std::string lines;
  for (size_t index = 0; index < ids.size(); ++index) {
    Record record = find(ids[index]).value_or(Record());
    if (!change(index, record)) continue;
    lines += line_of(record);
    changed.push_back(std::move(record));
  }
  append(lines);
  const bool is_hurried = std::ranges::all_of(changed, &Record::fleeting);
  for (Record& record : changed) put(std::move(record));
  turn.unlock();
  if (is_hurried || !is_long()) return;
  try {
    compact();
  } catch (const Error& error) {
    log::warning("the record log stays long: {}", error.cause());
  }
}

void Records::sync() {
  const std::shared_lock syncing(sync_turn_);
  std::unique_lock turn(write_turn_);
  const Fd file = file_.duplicate();
  unsynced_ = false;
  turn.unlock();
  check_errno(fdatasync(file.get()), "sync the node's records");
}

std::map<std::string, std::string> Records::sensitive_values(const std::string& fleet) const {
  std::map<std::string, std::string> values;
  for (const auto& record : peek_all()) {
    if (record->fleet != fleet) continue;
    for (const auto& [name, value] : record->sensitive) values.emplace(value, value);
  }
  return values;
}

void Records::purge(Residue least) {
  const auto holds_it = [&] {
    // A compaction that is under way may be the one that takes it off the disk.
    const std::shared_lock after_compaction(sync_turn_);
    return known_.lock()->residue >= least;
  };
  if (holds_it() || is_long()) {
    compact();
  } else if (unsynced_) {
    sync();
  }
}

// A plain goal counts too: its facts may hold another's values, and an earlier release marked none as sensitive.
void Records::put(Record record) {
  auto kept = std::make_shared<const Record>(std::move(record));
  const auto last = peek(kept->goal.id);
  Residue left = Residue::kNone;
  if (last) {
    const bool is_gone = kept->is_tombstone() && !last->facts.is_null();
    if (is_gone || (!last->goal.spec.is_null() && last->goal.spec != kept->goal.spec)) left = Residue::kPlain;
    if (!last->sensitive.empty() && last->sensitive != kept->sensitive) left = Residue::kSensitive;
  }
  if (kept->fleeting && (left == Residue::kPlain || kept->is_tombstone())) left = Residue::kFleeting;
  const auto known = known_.lock();
  known->residue = std::max(known->residue, left);
  ++known->lines;
  known->records[kept->goal.id].swap(kept);
}

bool Records::is_long() const {
  const auto known = known_.lock();
  return known->lines >= 1000 + (4 * known->records.size());
}

void Records::load() {
  const std::string text = read_file_if_present(path_, kMaxLogBytes).value_or("");
  std::vector<std::string_view> lines = split(text, '\n');
  const size_t torn = lines.back().size();
  lines.pop_back();
  size_t number = 0;
  for (const std::string_view line : lines) {
    ++number;
    try {
      const Json entry = Json::parse(line);
      if (number > 1) {
        if (!entry["goal"]["id"].is_string()) throw Error("bad_json", "the record has no id");
        put(from_json<Record>(entry));
      } else if (entry["format"].as_integer() > kFormat) {
        throw Error("newer_format", fmt::format("a newer space wrote {}", path_.string()), "upgrade space");
      }
    } catch (const Error& error) {
      if (error.code() != "bad_json") throw;
      throw Error("damaged_records", fmt::format("{}:{}: {}", path_.string(), number, error.cause()),
                  "restore the file, or remove that line and run `space drift`");
    }
  }
  size_ = static_cast<off_t>(text.size() - torn);
  if (torn > 0) check_errno(truncate(path_.c_str(), size_), "drop a torn record");
}

std::vector<std::shared_ptr<const Record>> Records::begin_compaction() {
  const std::scoped_lock turn(write_turn_);
  const auto known = known_.lock();
  const int64_t now = std::time(nullptr);
  std::erase_if(known->records, [&](const auto& entry) { return may_be_forgotten(*entry.second, now); });
  known->lines = known->records.size();
  known->residue = Residue::kNone;
  std::vector<std::shared_ptr<const Record>> kept;
  kept.reserve(known->records.size());
  for (const auto& [id, record] : known->records) {
    kept.push_back(record);
    if (record->fleeting && record->is_tombstone()) known->residue = Residue::kFleeting;
  }
  since_compaction_began_.emplace();
  return kept;
}

// Writers go on with the old file meanwhile, and their lines are added to the new one as it takes its place.
void Records::compact() {
  const std::scoped_lock alone(sync_turn_);
  // One name, so that the next compaction clears what a killed one left.
  const fs::path draft = path_.string() + ".new";
  Undo give_up([&] {
    const std::scoped_lock turn(write_turn_);
    since_compaction_began_.reset();
    known_.lock()->residue = Residue::kSensitive;
    fs::remove(draft);
  });
  std::string text = Json::object({{"format", kFormat}}).dump() + "\n";
  for (const auto& record : begin_compaction()) text += line_of(*record);
  Fd file = Fd::open(draft, O_WRONLY | O_APPEND | O_CREAT | O_TRUNC);
  write_all(file.get(), text);
  fallocate(file.get(), FALLOC_FL_KEEP_SIZE, std::ssize(text), kSpareBytes);
  check_errno(fsync(file.get()), "write " + draft.string());
  {
    const std::scoped_lock turn(write_turn_);
    write_all(file.get(), *since_compaction_began_);
    check_errno(std::rename(draft.c_str(), path_.c_str()), "replace " + path_.string());
    give_up.commit();
    size_ = std::ssize(text) + std::ssize(*since_compaction_began_);
    unsynced_ = !since_compaction_began_->empty();
    since_compaction_began_.reset();
    std::swap(file_, file);
  }
  sync_path(fs::absolute(path_).parent_path());
}

void Records::append(const std::string& lines) {
  try {
    write_all(file_.get(), lines);
  } catch (Error& error) {
    if (ftruncate(file_.get(), size_) < 0) file_.close();
    error.add_context(path_.string());
    throw;
  }
  if (since_compaction_began_) *since_compaction_began_ += lines;
  unsynced_ = true;
  size_ += static_cast<off_t>(lines.size());
  fallocate(file_.get(), FALLOC_FL_KEEP_SIZE, size_, kSpareBytes);
}

}  // namespace space::agent
