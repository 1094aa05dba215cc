#include "agent/vm/memory_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <string>
#include <string_view>

#include "support/base/error.hpp"

namespace space::agent {
namespace {

constexpr size_t kPage = 4096;
constexpr size_t kChunk = 256 * kPage;

off_t size_of(const Fd& file) { return check_errno(lseek(file.get(), 0, SEEK_END), "measure a file"); }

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

void copy_used_pages(const Fd& source, const Fd& target) {
  std::string chunk(kChunk, '\0');
  off_t offset = 0;
  while ((offset = lseek(source.get(), offset, SEEK_DATA)) >= 0) {
    const size_t count = read_some(source.get(), chunk);
    write_used_pages(target, offset, std::string_view(chunk).substr(0, count));
    offset += static_cast<off_t>(count);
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
  copy_used_pages(source, copy);
  check_errno(fcntl(copy.get(), F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SEAL), "seal a file in memory");
  return copy;
}

void save_sparse(const Fd& source, const std::filesystem::path& path) {
  const Fd target = Fd::open(path, O_WRONLY | O_CREAT | O_EXCL);
  check_errno(ftruncate(target.get(), size_of(source)), "size a memory snapshot");
  copy_used_pages(source, target);
}

}  // namespace space::agent
