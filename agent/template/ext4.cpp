#include "agent/template/ext4.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "support/base/error.hpp"
#include "support/base/process.hpp"
#include "support/base/text.hpp"

namespace space::agent {
namespace {

// All spelt out, so that the host's mke2fs.conf cannot add one that the guest's kernel lacks.
constexpr const char* kFeatures =
    "none,sparse_super,large_file,filetype,resize_inode,dir_index,ext_attr,has_journal,extent,huge_file,flex_bg,"
    "metadata_csum,64bit,dir_nlink,extra_isize";
// Holes read as zeros, so neither mke2fs nor, later, each clone's kernel has to clear the inode tables and the journal.
constexpr const char* kOptions = "assume_storage_prezeroed=1,nodiscard,root_owner=0:0";
constexpr uint64_t kBytesPerInode = 16384;
constexpr Bytes kSmallestDisk = Bytes::mib(8);

bool says_too_small(const std::string& message) {
  constexpr std::array kSigns{"Could not allocate", "No free space", "too small", "too big for a"};
  return std::ranges::any_of(kSigns, [&](const char* sign) { return message.find(sign) != std::string::npos; });
}

}  // namespace

void make_ext4(const RootFolder& root, const fs::path& image, Bytes size, const std::stop_token& stop) {
  if (size < kSmallestDisk) throw_disk_too_small(size);
  const Fd file = Fd::open(image, O_RDWR | O_CREAT | O_TRUNC);
  check_errno(ftruncate(file.get(), static_cast<off_t>(size.count())), "make the template's disk");
  const uint64_t inodes = std::max(size.count() / kBytesPerInode, root.entries() + 1024);
  const Finished finished = run({.argv = {"mke2fs",
                                          "-q",
                                          "-F",
                                          "-t",
                                          "ext4",
                                          "-T",
                                          "default",
                                          "-b",
                                          "4096",
                                          "-I",
                                          "256",
                                          "-m",
                                          "0",
                                          "-N",
                                          std::to_string(inodes),
                                          "-O",
                                          kFeatures,
                                          "-E",
                                          kOptions,
                                          "-d",
                                          root.path(),
                                          fs::absolute(image)},
                                 .env = {{"LC_ALL", "C"}}},
                                Deadline(2h, stop));
  if (finished.exit_code == 0) return;
  if (says_too_small(finished.err)) throw_disk_too_small(size);
  throw Error("program_failed", "mke2fs cannot make the template's disk:\n" + printable(last_lines(finished.err, 10)));
}

void throw_disk_too_small(Bytes size) {
  throw Error("disk_too_small", fmt::format("the template's files do not fit in its disk of {}", size.rounded()),
              "raise the template's `disk`: the part that is not used takes no room");
}

}  // namespace space::agent
