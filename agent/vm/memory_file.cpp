#include "agent/vm/memory_file.hpp"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <string>
#include <string_view>

#include "support/base/error.hpp"

namespace space::agent {
namespace {

constexpr size_t kChunk = 256 * kPage;
constexpr Duration kCopyLimit = 1h;

off_t size_of(const Fd& file) { return check_errno(lseek(file.get(), 0, SEEK_END), "measure a file"); }

void copy_used_pages(const Fd& source, const Fd& target, const Deadline& deadline) {
  std::string chunk(kChunk, '\0');
  off_t offset = 0;
  while ((offset = lseek(source.get(), offset, SEEK_DATA)) >= 0) {
    deadline.check("copying a VM's memory");
    // By its place, since several threads may copy from one descriptor.
    const ssize_t count = check_errno(pread(source.get(), chunk.data(), chunk.size(), offset), "read a VM's memory");
    write_used_pages(target, offset, std::string_view(chunk).substr(0, count));
    offset += count;
  }
  if (errno != ENXIO) throw_errno("find the data in a file");
}

}  // namespace

Fd blank_memory_file(Bytes size) {
  constexpr std::string_view kDoing = "make a file in memory";
  Fd file(check_errno(memfd_create("space-vm", MFD_CLOEXEC | MFD_ALLOW_SEALING), kDoing));
  check_errno(ftruncate(file.get(), static_cast<off_t>(size.count())), kDoing);
  check_errno(fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW), kDoing);
  return file;
}

Fd sealed_copy(const std::filesystem::path& path) {
  const Fd source = Fd::open(path, O_RDONLY);
  Fd copy = blank_memory_file(Bytes(size_of(source)));
  copy_used_pages(source, copy, kCopyLimit);
  check_errno(fcntl(copy.get(), F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SEAL), "seal a file in memory");
  return copy;
}

Fd private_copy(const Fd& source, const std::filesystem::path& folder) {
  constexpr std::string_view kDoing = "copy a checkpoint's memory";
  Fd copy = Fd::open(folder, O_TMPFILE | O_RDWR | O_EXCL);
  check_errno(fchmod(copy.get(), 0666), kDoing);
  if (ioctl(copy.get(), FICLONE, source.get()) == 0) return copy;
  check_errno(ftruncate(copy.get(), size_of(source)), kDoing);
  copy_used_pages(source, copy, kCopyLimit);
  return copy;
}

void save_sparse(const Fd& source, const std::filesystem::path& path, const Deadline& deadline) {
  const Fd target = Fd::open(path, O_WRONLY | O_CREAT | O_EXCL);
  check_errno(ftruncate(target.get(), size_of(source)), "size a memory snapshot");
  copy_used_pages(source, target, deadline);
}

void let_all_read(const std::filesystem::path& memory) {
  check_errno(chmod(memory.c_str(), 0444), "let a VMM read " + memory.string());
}

void write_used_pages(const Fd& target, off_t offset, std::string_view bytes) {
  static const std::string zeros(kPage, '\0');
  const auto is_blank = [&](size_t at) { return zeros.starts_with(bytes.substr(at, kPage)); };
  for (size_t start = 0; start < bytes.size(); start += kPage) {
    size_t end = start;
    while (end < bytes.size() && !is_blank(end)) end += kPage;
    if (end == start) continue;
    check_errno(lseek(target.get(), offset + static_cast<off_t>(start), SEEK_SET), "seek in a copy");
    write_all(target.get(), bytes.substr(start, end - start));
    start = end;
  }
}

}  // namespace space::agent
