#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "support/base/codec.hpp"
#include "support/base/fd.hpp"

namespace space::journal {

constexpr int64_t kBlockBytes = 4096;  // the head has the first block to itself
constexpr int64_t kMaxCapacity = 256 << 20;
constexpr int64_t kMaxLine = 32 << 10;

// What a ring's first sector says.
struct Head {
  int version = 1;
  std::string id;
  int64_t capacity = 0;
  int64_t start = 0;      // the position of the first line that is kept
  int64_t cleared = 0;    // all before this position is zeros again, and may be written over
  int64_t committed = 0;  // the number of lines before `start`
  int64_t end = 0;        // where the next line goes, in a ring that overwrites its oldest lines
  SPACE_FIELDS(version, id, capacity, start, cleared, committed, end)
};

// A sparse file of bounded size that holds lines, and that a process which can make no file writes for ever.
// Positions only grow, and wrap around inside the file. Two processes may share one.
class Ring {
 public:
  // Makes an empty one, unless the file exists.
  static void create(const std::filesystem::path& path, int64_t capacity);
  // Errors name the file as `name`. Throws "bad_record" or "newer_format", as head() does.
  Ring(Fd file, std::string name);
  static Ring open(const std::filesystem::path& path);

  int64_t capacity() const { return capacity_; }
  int descriptor() const { return file_.get(); }

  Head head() const;
  void set_head(const Head& head);
  // Zeros where nothing has been written. `size` is at most the capacity.
  std::string read(int64_t position, int64_t size) const;
  // Returns how much was written, which is less on a full disk.
  int64_t write(int64_t position, std::string_view bytes);
  // Gives the space back to the file system.
  void clear(int64_t position, int64_t size);
  void sync();

 private:
  int64_t offset_of(int64_t position) const { return kBlockBytes + position % capacity_; }
  // How much of `size` comes before the file's end.
  int64_t unbroken(int64_t position, int64_t size) const;
  std::string read_sector() const;

  Fd file_;
  std::string name_;
  int64_t capacity_ = 0;
};

}  // namespace space::journal
