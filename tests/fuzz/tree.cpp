#include "guest/protocol/tree.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <string>
#include <vector>

#include "support/base/error.hpp"
#include "support/base/fd.hpp"
#include "support/base/files.hpp"
#include "tests/fuzz/fuzz.hpp"

// An input is the stream of `space cp` out of a guest.
namespace space::fuzz {
namespace {

// Even an unpacker with a fault must reach none of this machine's files, so it runs in a changed root.
class Jail {
 public:
  explicit Jail(const fs::path& folder) {
    check_errno(chroot(folder.c_str()), "change the root, which needs root");
    check_errno(chdir("/"), "enter the new root");
  }
  Jail(const Jail&) = delete;
  Jail& operator=(const Jail&) = delete;
  ~Jail() { PROPERTY(fchdir(root_.get()) == 0 && chroot(".") == 0 && fchdir(current_.get()) == 0); }

 private:
  Fd root_ = Fd::open("/", O_PATH);
  Fd current_ = Fd::open(".", O_PATH);
};

void unpack_in(const fs::path& root, std::string_view input) {
  const Jail jail(root);
  const auto source = [&](std::span<char> buffer) {
    return take_piece(input, buffer.size()).copy(buffer.data(), buffer.size());
  };
  try {
    guest::unpack_tree(source, "/target", "copy");
  } catch (const Error&) {
    // Ignored: what it made before it refused is checked all the same.
  }
}

}  // namespace

void check(std::string_view input) {
  using Names = std::vector<std::string>;
  const TemporaryFolder root("/dev/shm");
  make_folders(root.path() / "target");
  make_folders(root.path() / "outside");
  write_file(root.path() / "outside/file", "kept");
  unpack_in(root.path(), input);

  PROPERTY(list_folder(root.path()) == (Names{"outside", "target"}));
  PROPERTY(list_folder(root.path() / "outside") == Names{"file"} && read_file(root.path() / "outside/file") == "kept");
  PROPERTY(fs::status(root.path() / "outside").permissions() == fs::perms::owner_all);
  for (const std::string& name : list_folder(root.path() / "target")) PROPERTY(name == "copy");
  for (const fs::directory_entry& made : fs::recursive_directory_iterator(root.path() / "target")) {
    PROPERTY((made.symlink_status().permissions() & ~fs::perms::all) == fs::perms::none);
  }
}

}  // namespace space::fuzz
