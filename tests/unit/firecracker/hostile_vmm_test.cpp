#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "agent/firecracker/api.hpp"
#include "agent/firecracker/jail.hpp"
#include "agent/vm/output_pipe.hpp"
#include "support/base/files.hpp"
#include "support/base/unix_socket.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using namespace agent::firecracker;
using agent::OutputPipe;

// What a call gives when the VMM sends these bytes, and then hangs up or stays silent.
Json call_answered_with(const std::string& reply, bool hangs_up = true) {
  std::array<int, 2> ends{};
  check_errno(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "make a pair of sockets");
  const Fd ours(ends[0]);
  const Fd theirs(ends[1]);
  send_with_fds(theirs.get(), reply, {}, 60s);
  if (hangs_up) shutdown(theirs.get(), SHUT_WR);
  return call_api(ours, pause_call(), hangs_up ? 60'000ms : 20ms);
}

std::string with_body(const std::string& status, const std::string& body) {
  return "HTTP/1.1 " + status + " \r\nContent-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
}

TEST_CASE("the API's replies are read, and a refusal is made printable") {
  CHECK(call_answered_with("HTTP/1.1 204 \r\nServer: Firecracker API\r\n\r\n").is_null());
  const std::string state(9000, 'x');
  CHECK(call_answered_with(with_body("200", R"({"state": ")" + state + "\"}"))["state"] == Json(state));
  CHECK(error_of([] { call_answered_with(with_body("400", R"({"fault_message": "no\u001b[2J"})")); }).cause() ==
        "Firecracker refused PATCH /vm: no\\x1b[2J");
}

TEST_CASE("a reply that is malformed, oversized, cut short or missing is an error") {
  const std::vector<std::string> replies{"",
                                         "nonsense\r\n\r\n",
                                         "HTTP/1.1 200 \r\nContent-Length: 10\r\n\r\n{",
                                         "HTTP/1.1 200 \r\nContent-Length: 99999999999\r\n\r\n",
                                         "HTTP/1.1 200 \r\n\r\n" + std::string(70'000, ' '),
                                         "HTTP/1.1 200 \r\nX: " + std::string(70'000, 'x'),
                                         with_body("200", std::string(1000, '[')),
                                         with_body("400", "[]")};
  for (const std::string& reply : replies) {
    CAPTURE(reply.substr(0, 60));
    CHECK(error_of([&] { call_answered_with(reply); }).code() == "vmm");
  }
  CHECK(error_of([] { call_answered_with("HTTP/1.1 200", false); }).code() == "timeout");
}

TEST_CASE("nothing that a VMM puts in its jail leads the agent out of it") {
  const TemporaryFolder host;
  const TemporaryFolder root;
  write_file(host.path() / "secret", "secret");
  const Fd service = listen_unix(host.path() / "service", SOCK_STREAM);
  const Fd own = listen_unix(root.path() / kApiSocket, SOCK_STREAM);
  fs::create_symlink(host.path() / "service", root.path() / kChannelSocket);
  fs::create_symlink(host.path() / "secret", root.path() / kMemory);
  REQUIRE(mkfifo((root.path() / kDevices).c_str(), 0600) == 0);
  const Jail jail(root.path(), geteuid());

  CHECK(jail.connect(kApiSocket));
  CHECK(error_of([&] { jail.connect(kChannelSocket); }).code() == "no_such_file");
  CHECK(error_of([&] { jail.read(kMemory); }).code() == "no_such_file");
  CHECK(error_of([&] { jail.read(kDevices); }).code() == "no_such_file");
  CHECK(error_of([&] { jail.add(kMemory, Fd::open("/dev/null", O_RDONLY)); }).code() == "system");
  CHECK(read_file(host.path() / "secret") == "secret");
  CHECK(error_of([&] { Jail(root.path(), geteuid() + 1).connect(kApiSocket); }).code() == "no_such_file");
}

TEST_CASE("output that nobody reads is dropped past 64KiB, and its writer never waits") {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "pipe";
  OutputPipe::make(path);
  Fd writer = OutputPipe::open(path);
  size_t kept = 0;
  for (int count = 0; count < 100'000; ++count) kept += write(writer.get(), "x", 1) == 1 ? 1 : 0;
  CHECK(kept == 65536);

  OutputPipe reader(path);
  CHECK(reader.take() == std::string(kept, 'x'));
  write_all(writer.get(), "last words");
  writer.close();
  CHECK(reader.tail().ends_with("xlast words"));
  CHECK(reader.take() == "last words");
  CHECK(reader.take().empty());
}

}  // namespace
}  // namespace space::test
