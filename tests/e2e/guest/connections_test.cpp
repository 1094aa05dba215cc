#include "guest/protocol/connections.hpp"

#include <future>

#include "tests/e2e/guest/bare_vm.hpp"
#include "tests/e2e/guest/fixtures.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using namespace guest;

void connect_when_open(BareVm& vm, const std::string& id, uint16_t port) {
  wait_until("the port to open", [&] {
    try {
      vm.ask(Connect{.id = id, .port = port});
      return true;
    } catch (const Error& error) {
      REQUIRE(error.code() == "port_closed");
      return false;
    }
  });
}

void send_all(BareVm& vm, const std::string& id, std::string_view bytes) {
  for (InputState state{.credit = kChunkSize}; !state.closed;) {
    const std::string piece(bytes.substr(state.received, state.credit));
    state = vm.ask(Write{id, state.received, piece, state.received + piece.size() == bytes.size(), kMaxWaitMs});
  }
}

std::string receive_all(BareVm& vm, const std::string& id) {
  std::string received;
  for (const Deadline deadline(kLimit);; deadline.check("reading from a port")) {
    const Output output = vm.ask(Read{.id = id, .out_offset = received.size(), .wait_ms = kMaxWaitMs});
    received += output.out;
    if (output.exit) return received;
  }
}

TEST_CASE("a connection to a port carries bytes both ways, closes by halves, and starts no process") {
  BareVm vm;
  vm.boot_busybox();
  const std::string content = noise(2'000'000);
  CHECK(error_of([&] { vm.ask(Connect{.id = "echo", .port = 7}); }).code() == "port_closed");

  vm.shell("nc -l -p 7 -e sh -c 'cat; echo after the end' &");
  connect_when_open(vm, "echo", 7);
  vm.ask(Connect{.id = "echo", .port = 7});
  CHECK(vm.guest().activity(kLimit).connections == 1);
  auto sending = std::async(std::launch::async, [&] { send_all(vm, "echo", content); });
  CHECK((receive_all(vm, "echo") == content + "after the end\n"));
  sending.get();
  CHECK(vm.guest().activity(kLimit).connections == 0);
  vm.ask(Release{"echo"});

  vm.shell("mkfifo /go; nc -l -p 9 -e sh -c 'cat /go; wc -c >/count' &");
  connect_when_open(vm, "late", 9);
  send_all(vm, "late", content.substr(0, 500'000));
  vm.ask(Release{"late"});
  vm.shell(": >/go");
  wait_until("all that was sent to arrive", [&] { return vm.shell("cat /count 2>&-; true") == "500000\n"; });

  vm.shell("echo six >/index.html; httpd -p '[::1]:80' -h /");
  connect_when_open(vm, "six", 80);
  send_all(vm, "six", "GET / HTTP/1.0\r\n\r\n");
  CHECK_THAT(receive_all(vm, "six"), contains("\r\n\r\nsix\n"));
}

TEST_CASE("slow: connections have a limit of their own, and one that nobody names is closed") {
  BareVm vm;
  vm.boot_busybox();
  vm.shell("httpd -p 80 -h /");
  // A connection stays until its release, also once the other end has gone.
  for (size_t count = 0; count < kMaxConnections; ++count) {
    const std::string id = std::to_string(count);
    vm.ask(Connect{.id = id, .port = 80, .lease_ms = 0});
    vm.ask(Write{.id = id, .bytes = "?\r\n\r\n"});
    receive_all(vm, id);
  }

  CHECK(error_of([&] { vm.ask(Connect{.id = "more", .port = 80}); }).code() == "too_many_connections");
  CHECK(vm.shell("echo room") == "room\n");
  vm.ask(Release{"0"});
  vm.ask(Connect{.id = "more", .port = 80, .lease_ms = 2000});
  wait_until("the lease to end", [&] { return vm.guest().activity(kLimit).connections < kMaxConnections; });
  CHECK(error_of([&] { vm.ask(Read{.id = "more"}); }).code() == "no_such_process");
}

}  // namespace
}  // namespace space::test
