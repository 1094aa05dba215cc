#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "agent/node/record.hpp"
#include "support/base/fd.hpp"

namespace space::agent {

// The node's records, in a log of JSON lines where the last line for an id wins. So a batch of any size costs one
// sync. Any thread may call it; writers take turns at the file.
class Records {
 public:
  // Drops a last line that a power cut tore. Throws "damaged_records" for any other, and "newer_format".
  explicit Records(std::filesystem::path file);

  std::optional<Record> find(const std::string& id) const;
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
  enum class Residue { kNone, kPlain, kSensitive };
  // Writes the log anew if it holds at least that much.
  void purge(Residue least);

 private:
  void load();
  void put(Record record);
  void compact();
  void append(const std::string& lines);

  std::filesystem::path path_;
  mutable std::mutex mutex_;
  std::map<std::string, Record> records_;
  Fd file_;
  off_t size_ = 0;
  size_t lines_ = 0;
  Residue residue_ = Residue::kNone;
};

}  // namespace space::agent
