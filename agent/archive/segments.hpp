#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <stop_token>
#include <string>
#include <string_view>

#include "agent/archive/archive.hpp"
#include "agent/archive/cipher.hpp"
#include "agent/archive/layout.hpp"
#include "support/base/fd.hpp"

namespace space::agent::archive {

// One segment of a local file, for one thread.
class Segment {
 public:
  Segment(const std::filesystem::path& path, int flags, uint64_t file_size, uint64_t number);

  const std::string& file() const { return file_; }
  uint64_t number() const { return start_ / kSegmentSize; }
  uint64_t size() const { return size_; }
  size_t chunks() const { return pieces_in(size_, kChunkSize); }
  // "disk.img at byte 65536"
  std::string describe(size_t chunk = 0) const;

  // Empty for a chunk of zeros. It lasts until the next call.
  std::string_view read(size_t chunk);
  void write(size_t chunk, std::string_view bytes);
  void clear(size_t chunk);
  // So that the sync at the end has little left to wait for.
  void start_flush();

 private:
  off_t offset_of(size_t chunk) const { return static_cast<off_t>(start_ + (chunk * kChunkSize)); }
  size_t size_of(size_t chunk) const;

  std::string file_;
  Fd fd_;
  uint64_t start_;
  uint64_t size_;
  off_t next_data_ = -1;  // a hole reaches from `sought_` to here
  off_t sought_ = 0;
  std::string buffer_;
};

struct SegmentWork {
  std::filesystem::path folder;
  int flags = 0;  // to open the files with
  const std::map<std::string, File>* files = nullptr;
  keys::DataKey key;
  Progress progress;
};

// On a few threads, each with a cipher of its own. The first failure stops the others, and is thrown.
void for_each_segment(const SegmentWork& work,
                      const std::function<void(Segment&, Cipher&, const std::stop_token&)>& action,
                      const std::stop_token& stop);

}  // namespace space::agent::archive
