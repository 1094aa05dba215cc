#include "agent/node/records.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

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
// Blocks set aside past the end, so that a delete can still be recorded on a full disk.
constexpr off_t kSpareBytes = 4 << 20;

std::string line_of(const Record& record) { return to_json(record).dump() + "\n"; }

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
  const std::scoped_lock lock(mutex_);
  const auto found = records_.find(id);
  return found == records_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::string> Records::ids_of(const std::optional<std::string>& fleet) const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> ids;
  for (const auto& [id, record] : records_) {
    if (!record.is_tombstone() && (!fleet || record.fleet == *fleet)) ids.push_back(id);
  }
  return ids;
}

void Records::update(const std::vector<std::string>& ids, const std::function<bool(size_t, Record&)>& change) {
  const std::scoped_lock lock(mutex_);
  std::vector<Record> changed;
  std::string lines;
  for (size_t index = 0; index < ids.size(); ++index) {
    const auto found = records_.find(ids[index]);
    Record record = found == records_.end() ? Record() : found->second;
    if (!change(index, record)) continue;
    lines += line_of(record);
    changed.push_back(std::move(record));
  }
  append(lines);
  lines_ += changed.size();
  for (Record& record : changed) put(std::move(record));
  if (lines_ < 1000 + (4 * records_.size())) return;
  try {
    compact();
  } catch (const Error& error) {
    log::warning("the record log stays long: {}", error.cause());
    lines_ = records_.size();
  }
}

void Records::sync() {
  std::unique_lock lock(mutex_);
  const Fd file = file_.duplicate();
  lock.unlock();
  check_errno(fdatasync(file.get()), "sync the node's records");
}

std::map<std::string, std::string> Records::sensitive_values(const std::string& fleet) const {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, std::string> values;
  for (const auto& [id, record] : records_) {
    if (record.fleet != fleet) continue;
    for (const auto& [name, value] : record.sensitive) values.emplace(value, value);
  }
  return values;
}

void Records::purge(Residue least) {
  const std::scoped_lock lock(mutex_);
  if (residue_ >= least) compact();
}

// A plain goal counts too: its facts may hold another's values, and an earlier release marked none as sensitive.
void Records::put(Record record) {
  Record& kept = records_[record.goal.id];
  const bool is_gone = record.is_tombstone() && !kept.facts.is_null();
  if (is_gone || (!kept.goal.spec.is_null() && kept.goal.spec != record.goal.spec)) {
    residue_ = std::max(residue_, Residue::kPlain);
  }
  if (!kept.sensitive.empty() && kept.sensitive != record.sensitive) residue_ = Residue::kSensitive;
  kept = std::move(record);
}

void Records::load() {
  const std::string text = read_file_if_present(path_, kMaxLogBytes).value_or("");
  std::vector<std::string_view> lines = split(text, '\n');
  const size_t torn = lines.back().size();
  lines.pop_back();
  for (const std::string_view line : lines) {
    ++lines_;
    try {
      const Json entry = Json::parse(line);
      if (lines_ > 1) {
        if (!entry["goal"]["id"].is_string()) throw Error("bad_json", "the record has no id");
        put(from_json<Record>(entry));
      } else if (entry["format"].as_integer() > kFormat) {
        throw Error("newer_format", fmt::format("a newer space wrote {}", path_.string()), "upgrade space");
      }
    } catch (const Error& error) {
      if (error.code() != "bad_json") throw;
      throw Error("damaged_records", fmt::format("{}:{}: {}", path_.string(), lines_, error.cause()),
                  "restore the file, or remove that line and run `space drift`");
    }
  }
  size_ = static_cast<off_t>(text.size() - torn);
  if (torn > 0) check_errno(truncate(path_.c_str(), size_), "drop a torn record");
}

void Records::compact() {
  const int64_t oldest = std::time(nullptr) - kTombstoneSeconds;
  std::erase_if(records_,
                [&](const auto& entry) { return entry.second.is_tombstone() && entry.second.accepted < oldest; });
  std::string text = Json::object({{"format", kFormat}}).dump() + "\n";
  for (const auto& [id, record] : records_) text += line_of(record);
  // Whether or not the new file takes its place, later lines must go to the one that has the name.
  const Undo reopen([&] {
    file_.close();
    file_ = Fd::open(path_, O_WRONLY | O_APPEND);
    size_ = lseek(file_.get(), 0, SEEK_END);
    fallocate(file_.get(), FALLOC_FL_KEEP_SIZE, size_, kSpareBytes);
  });
  replace_file(path_, text);
  residue_ = Residue::kNone;
  lines_ = records_.size();
}

void Records::append(const std::string& lines) {
  try {
    write_all(file_.get(), lines);
  } catch (Error& error) {
    if (ftruncate(file_.get(), size_) < 0) file_.close();
    error.add_context(path_.string());
    throw;
  }
  size_ += static_cast<off_t>(lines.size());
  fallocate(file_.get(), FALLOC_FL_KEEP_SIZE, size_, kSpareBytes);
}

}  // namespace space::agent
