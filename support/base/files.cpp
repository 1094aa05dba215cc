#include "support/base/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "support/base/error.hpp"
#include "support/base/fd.hpp"
#include "support/base/undo.hpp"

namespace space {
namespace {

void write_to(const Fd& file, const fs::path& path, std::string_view bytes) {
  try {
    write_all(file.get(), bytes);
  } catch (Error& error) {
    error.add_context(path.string());
    throw;
  }
}

}  // namespace

std::string read_file(const fs::path& path, size_t limit) {
  const Fd file = Fd::open(path, O_RDONLY);
  try {
    return read_all(file.get(), limit, "the file");
  } catch (Error& error) {
    error.add_context(path.string());
    throw;
  }
}

std::optional<std::string> read_file_if_present(const fs::path& path, size_t limit) {
  try {
    return read_file(path, limit);
  } catch (const Error& error) {
    if (error.code() != "no_such_file") throw;
    return std::nullopt;
  }
}

void write_file(const fs::path& path, std::string_view bytes, mode_t mode) {
  write_to(Fd::open(path, O_WRONLY | O_CREAT | O_TRUNC, mode), path, bytes);
}

void replace_file(const fs::path& path, std::string_view bytes, mode_t mode) {
  const std::string doing = "write " + path.string();
  std::string draft = path.string() + ".XXXXXX";
  const Fd file(check_errno(mkostemp(draft.data(), O_CLOEXEC), doing));
  Undo remove_draft([&] { unlink(draft.c_str()); });
  write_to(file, path, bytes);
  check_errno(fchmod(file.get(), mode), doing);
  check_errno(fsync(file.get()), doing);
  check_errno(std::rename(draft.c_str(), path.c_str()), doing);
  remove_draft.commit();
  sync_path(fs::absolute(path).parent_path());
}

void sync_path(const fs::path& path) {
  const Fd file = Fd::open(path, O_RDONLY);
  const std::string doing = "sync " + path.string();
  check_errno(fsync(file.get()), doing);
}

void make_folders(const fs::path& path, mode_t mode) {
  std::error_code unreadable;
  if (path.empty() || fs::is_directory(path, unreadable)) return;
  make_folders(path.parent_path(), mode);
  if (mkdir(path.c_str(), mode) == 0) return;
  const int reason = errno;
  if (reason != EEXIST || !fs::is_directory(path, unreadable)) throw_errno("make the folder " + path.string(), reason);
}

std::vector<std::string> list_folder(const fs::path& path) {
  std::vector<std::string> names;
  std::error_code failure;
  for (fs::directory_iterator entry(path, failure), end; !failure && entry != end; entry.increment(failure)) {
    names.push_back(entry->path().filename());
  }
  if (failure && failure.value() != ENOENT) throw_errno("list " + path.string(), failure.value());
  std::ranges::sort(names);
  return names;
}

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  const std::string doing = "make a folder in " + parent.string();
  std::string name = parent / "space-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw_errno(doing);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace space
