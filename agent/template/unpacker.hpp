#pragma once

#include <cstdint>
#include <set>
#include <stop_token>
#include <string>

#include "agent/template/root_folder.hpp"
#include "support/base/units.hpp"

struct archive;
struct archive_entry;

namespace space::agent {

enum class TarKind {
  kArchive,
  kLayer,    // of an image: its whiteouts remove what the layers before it added
  kPackage,  // of Debian: a folder does not replace a link to a folder
};

// Unpacks tar files, plain or compressed, into one root. Device nodes are left out, as the guest makes its own.
// Throws "bad_archive", "unsafe_path", "too_large", or "disk_too_small" once all of them together outgrow `disk`.
class Unpacker {
 public:
  static constexpr uint64_t kEntryLimit = 2'000'000;

  Unpacker(RootFolder& root, Bytes disk, std::stop_token stop);

  void unpack(const fs::path& file, TarKind kind);

 private:
  void add(archive* tar, archive_entry* entry, const std::string& path, TarKind kind);
  bool apply_whiteout(const std::string& path);
  void copy_data(archive* tar, int file);
  void charge(uint64_t bytes);

  RootFolder* root_;
  Bytes disk_;
  std::stop_token stop_;
  uint64_t entries_ = 0;
  uint64_t bytes_ = 0;
  uint64_t next_room_check_ = 0;
  std::set<std::string> devices_;
};

}  // namespace space::agent
