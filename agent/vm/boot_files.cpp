#include "agent/vm/boot_files.hpp"

#include "agent/vm/memory_file.hpp"
#include "support/base/program.hpp"
#include "support/crypto/hash.hpp"

namespace space::agent {

std::filesystem::path path_of(const Fd& file) { return "/proc/self/fd/" + std::to_string(file.get()); }

BootFiles::BootFiles()
    : kernel(sealed_copy(shipped_file("vmlinux"))),
      initramfs(sealed_copy(shipped_file("initramfs.cpio"))),
      kernel_digest(crypto::digest_of_file(path_of(kernel))),
      initramfs_digest(crypto::digest_of_file(path_of(initramfs))) {}

}  // namespace space::agent
