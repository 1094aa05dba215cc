#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace space {

namespace fs = std::filesystem;

constexpr size_t kDefaultFileLimit = 64 << 20;

std::string read_file(const fs::path& path, size_t limit = kDefaultFileLimit);
std::optional<std::string> read_file_if_present(const fs::path& path, size_t limit = kDefaultFileLimit);

// Writes in place, for /proc, /sys and scratch files.
void write_file(const fs::path& path, std::string_view bytes, mode_t mode = 0600);
// After a power cut the file holds its old bytes or the new ones, whole.
void replace_file(const fs::path& path, std::string_view bytes, mode_t mode = 0600);
// Flushes a file, or a folder's entries, to the disk.
void sync_path(const fs::path& path);

// Makes the folder and its missing parents with `mode`. Folders that exist are left as they are.
void make_folders(const fs::path& path, mode_t mode = 0700);
// The names in a folder, sorted. None if it is missing.
std::vector<std::string> list_folder(const fs::path& path);

// A new private folder, removed with all that it holds.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const fs::path& parent = fs::temp_directory_path());
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace space
