#include "agent/vm/process_memory.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <span>
#include <sstream>
#include <string>

#include "agent/vm/boot_files.hpp"
#include "agent/vm/memory_file.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/text.hpp"

namespace space::agent {
namespace {

constexpr std::string_view kDoing = "read a VM's memory";
constexpr size_t kPagesAtOnce = 256;
// The bits of an entry in /proc/PID/pagemap.
constexpr uint64_t kPresent = 1ULL << 63U;
constexpr uint64_t kSwapped = 1ULL << 62U;
constexpr uint64_t kOfFile = 1ULL << 61U;

bool is_own(uint64_t page) { return (page & kSwapped) != 0 || (page & (kPresent | kOfFile)) == kPresent; }

void read_at(const Fd& file, std::span<std::byte> buffer, uint64_t offset) {
  while (!buffer.empty()) {
    const ssize_t count =
        check_errno(pread(file.get(), buffer.data(), buffer.size(), static_cast<off_t>(offset)), kDoing);
    if (count == 0) throw Error("vmm", "the VM's memory ends too soon");
    buffer = buffer.subspan(count);
    offset += count;
  }
}

// The file that is mapped at `address`, or none for anonymous memory. The address is the VMM's word.
Fd file_behind(const fs::path& process, uint64_t address, Bytes size) {
  const std::string maps = read_file(process / "maps");
  for (const std::string_view line : split(maps, '\n')) {
    uint64_t start = 0;
    uint64_t end = 0;
    uint64_t offset = 0;
    uint64_t inode = 0;
    char dash = 0;
    std::string ignored;
    std::istringstream fields{std::string(line)};
    fields >> std::hex >> start >> dash >> end >> ignored >> offset >> ignored >> std::dec >> inode;
    if (!fields || start != address || end - start != size.count() || offset != 0) continue;
    if (inode == 0) return {};
    const Fd found = Fd::open(process / fmt::format("map_files/{:x}-{:x}", start, end), O_PATH);
    struct stat status{};
    check_errno(fstat(found.get(), &status), kDoing);
    if (S_ISREG(status.st_mode)) return Fd::open(path_of(found), O_RDONLY);
  }
  throw Error("vmm", "the VM's memory is not where its VMM says");
}

uint64_t next_data(const Fd& file, uint64_t offset) {
  if (!file) return UINT64_MAX;
  const off_t found = lseek(file.get(), static_cast<off_t>(offset), SEEK_DATA);
  if (found < 0 && errno != ENXIO) throw_errno(kDoing);
  return found < 0 ? UINT64_MAX : found;
}

}  // namespace

void save_process_memory(const Process& process, uint64_t address, Bytes size, const fs::path& path,
                         const Deadline& deadline) {
  const fs::path folder = fmt::format("/proc/{}", process.pid());
  const Fd memory = Fd::open(folder / "mem", O_RDONLY);
  const Fd page_map = Fd::open(folder / "pagemap", O_RDONLY);
  const Fd behind = file_behind(folder, address, size);
  // Still alive after the opens, so the pid was its own.
  if (!process.alive()) throw Error("not_running", "the sandbox's VM has ended");
  const Fd target = Fd::open(path, O_WRONLY | O_CREAT | O_EXCL);
  check_errno(ftruncate(target.get(), static_cast<off_t>(size.count())), "size a checkpoint");

  std::array<uint64_t, kPagesAtOnce> entries{};
  std::string chunk(kPagesAtOnce * kPage, '\0');
  uint64_t data_at = next_data(behind, 0);
  for (uint64_t offset = 0; offset < size.count(); offset += chunk.size()) {
    deadline.check("saving a VM's memory");
    const auto bytes = std::as_writable_bytes(std::span(chunk)).first(std::min(chunk.size(), size.count() - offset));
    const auto pages = std::span(entries).first(bytes.size() / kPage);
    read_at(page_map, std::as_writable_bytes(pages), (address + offset) / kPage * sizeof(uint64_t));
    if (data_at < offset) data_at = next_data(behind, offset);
    const bool has_data = data_at < offset + bytes.size();
    if (!has_data && std::ranges::none_of(pages, is_own)) continue;

    if (has_data && !std::ranges::all_of(pages, is_own)) {
      read_at(behind, bytes, offset);
    } else {
      std::ranges::fill(bytes, std::byte());
    }
    for (size_t first = 0, last = 0; first < pages.size(); first = last + 1) {
      for (last = first; last < pages.size() && is_own(pages[last]);) ++last;
      read_at(memory, bytes.subspan(first * kPage, (last - first) * kPage), address + offset + (first * kPage));
    }
    write_used_pages(target, static_cast<off_t>(offset), std::string_view(chunk).substr(0, bytes.size()));
  }
}

}  // namespace space::agent
