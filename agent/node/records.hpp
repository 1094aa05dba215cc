#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string>
#include <vector>

#include "agent/node/record.hpp"
#include "support/base/fd.hpp"
#include "support/base/guarded.hpp"

namespace space::agent {

// The node's records, in a log of JSON lines where the last line for an id wins. So a batch of any size costs one
// sync. Any thread may call it; writers take turns at the file. No reader or writer waits for the disk.
class Records {
 public:
  // Drops a last line that a power cut tore. Throws "damaged_records" for any other, and "newer_format".
  explicit Records(std::filesystem::path file);

  std::optional<Record> find(const std::string& id) const;
  // These two copy nothing. The first gives null for an unknown id, and the second leaves out tombstones.
  std::shared_ptr<const Record> peek(const std::string& id) const;
  std::vector<std::shared_ptr<const Record>> peek_all() const;
  // Of one fleet or of all, sorted, without tombstones.
  std::vector<std::string> ids_of(const std::optional<std::string>& fleet) const;

  // Changes the record of each id, making it if it is new. `change` returns false to leave one as it was.
  // If the write fails, nothing has changed.
  void update(const std::vector<std::string>& ids, const std::function<bool(size_t index, Record&)>& change);
  // Returns once all that was written is on the disk.
  void sync();

  // The sensitive values in a fleet's goals, each under its own text, as wire::Redactor takes them.
  std::map<std::string, std::string> sensitive_values(const std::string& fleet) const;

  // What the log still holds of goals that have changed or gone.
  enum class Residue { kNone, kFleeting, kPlain, kSensitive };
  // Writes the log anew if it holds at least that much, or has grown long. Else it syncs what has been written.
  void purge(Residue least);

 private:
  struct Known {
    std::map<std::string, std::shared_ptr<const Record>> records;
    Residue residue = Residue::kNone;
    size_t lines = 0;
  };

  void load();
  void put(Record record);
  bool is_long() const;
  std::vector<std::shared_ptr<const Record>> begin_compaction();
  void compact();
  void append(const std::string& lines);

  std::filesystem::path path_;
  Guarded<Known> known_;
  std::atomic<bool> unsynced_ = false;
  // A compaction has it alone, so that nothing counts as synced which only the file that it replaces holds.
  std::shared_mutex sync_turn_;
  std::mutex write_turn_;  // at the rest
  Fd file_;
  off_t size_ = 0;
  std::optional<std::string> since_compaction_began_;
};

}  // namespace space::agent
