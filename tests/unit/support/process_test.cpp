#include "support/base/process.hpp"

#include <sys/socket.h>

#include "support/base/files.hpp"
#include "support/base/unix_socket.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

TEST_CASE("a program gets its input and environment, and gives back both outputs") {
  const Finished finished = run({.argv = {"sh", "-c", "cat; echo $A >&2; exit 3"}, .env = {{"A", "b"}}}, 60s, "in");
  CHECK(finished.out == "in");
  CHECK(finished.err == "b\n");
  CHECK(finished.exit_code == 3);
}

TEST_CASE("a program that is missing or too slow is an error") {
  CHECK(error_of([] { run({.argv = {"no-such-program"}}, 60s); }).code() == "missing_program");
  CHECK(error_of([] { run({.argv = {"sleep", "600"}}, 50ms); }).code() == "timeout");
}

TEST_CASE("a process is adopted only under its own identity") {
  Process child = Process::spawn({.argv = {"sleep", "600"}});
  ProcessIdentity earlier = child.identity();
  --earlier.start_time;
  CHECK(Process::adopt(child.identity()));
  CHECK_FALSE(Process::adopt(earlier));
  child.kill();
  CHECK_FALSE(Process::adopt(child.identity()));
}

TEST_CASE("a socket in a deep folder carries descriptors") {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / std::string(200, 'd') / "socket";
  make_folders(path.parent_path());
  const Fd listener = listen_unix(path, SOCK_STREAM);
  const Pipe pipe = Pipe::open();
  send_with_fds(connect_unix(path, SOCK_STREAM).get(), "x", std::array{pipe.writer.get()}, 60s);

  std::array<char, 8> buffer{};
  std::vector<Fd> fds;
  CHECK(receive_with_fds(Fd(accept(listener.get(), nullptr, nullptr)).get(), buffer, fds) == 1);
  REQUIRE(fds.size() == 1);
  write_all(fds[0].get(), "abc");
  CHECK(read_some(pipe.reader.get(), buffer) == 3);
}

}  // namespace
}  // namespace space::test
