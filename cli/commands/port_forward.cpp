#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <future>
#include <list>
#include <memory>

#include "agent/wire/exec_socket.hpp"
#include "cli/command.hpp"
#include "cli/exec/daemon_link.hpp"
#include "cli/exec/local_socket.hpp"
#include "cli/terminal.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/base/undo.hpp"

namespace space::cli {
namespace {

// Each takes three descriptors or more, of which a process often has 1,024.
constexpr size_t kMostConnections = 200;
constexpr Duration kLookEvery = 200ms;

struct ForwardOptions {
  std::string sandbox;
  std::vector<std::string> ports;
  std::string address = "127.0.0.1";
};

struct Forward {
  LocalListener listener;
  uint16_t remote = 0;
};

Forward open_forward(const std::string& address, std::string_view text) {
  const std::vector<std::string_view> sides = split(text, ':');
  const int64_t local = sides.front().empty() ? 0 : parse_integer(sides.front()).value_or(-1);
  const int64_t remote = parse_integer(sides.back()).value_or(0);
  if (sides.size() > 2 || !std::in_range<uint16_t>(local) || !std::in_range<uint16_t>(remote) || remote == 0) {
    throw Error("bad_usage", fmt::format("'{}' is not a pair of ports", printable(text)),
                "write LOCAL:REMOTE such as 8080:80, one port for both, or :80 for a free local one");
  }
  return {LocalListener::open(address, static_cast<uint16_t>(local)), static_cast<uint16_t>(remote)};
}

// Throws what every later connection would meet too, and reports the rest.
void carry(const wire::CallDaemon& daemon, Fd accepted, uint16_t port, const std::stop_token& stop) {
  constexpr std::array<std::string_view, 6> kLasting{"not_found",     "unauthorized", "forbidden",
                                                     "token_expired", "old_agent",    "old_daemon"};
  try {
    LocalSocket local(std::move(accepted));
    wire::GuestSocket guest(daemon, port, stop);
    http::splice(local, guest, stop);
  } catch (const Error& error) {
    if (std::ranges::find(kLasting, error.code()) != kLasting.end()) throw;
    if (!stop.stop_requested()) tell(fmt::format("warning: a connection to port {} failed: {}", port, error.cause()));
  }
}

void serve(const wire::CallDaemon& daemon, const std::vector<Forward>& forwards, const std::stop_token& interrupted) {
  std::vector<pollfd> watched;
  watched.reserve(forwards.size());
  for (const Forward& forward : forwards) watched.push_back({.fd = forward.listener.socket.get(), .events = POLLIN});

  std::list<std::future<void>> connections;
  std::stop_source ending;
  const Undo end_all([&] { ending.request_stop(); });
  while (!interrupted.stop_requested()) {
    // At the limit, new connections wait in the kernel's queue.
    poll(watched.data(), connections.size() < kMostConnections ? watched.size() : 0, kLookEvery.count());
    connections.remove_if([](std::future<void>& connection) {
      if (connection.wait_for(0s) != std::future_status::ready) return false;
      connection.get();
      return true;
    });
    for (const Forward& forward : forwards) {
      if (connections.size() >= kMostConnections) break;
      Fd accepted(accept4(forward.listener.socket.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
      if (!accepted) continue;
      connections.push_back(
          std::async(std::launch::async, carry, daemon, std::move(accepted), forward.remote, ending.get_token()));
    }
  }
}

int port_forward(const ForwardOptions& options) {
  if (options.ports.empty()) {
    throw Error("bad_usage", "there is no port to forward", "name one, as in: space port-forward sandbox.dev 8080:80");
  }
  std::vector<Forward> forwards;
  forwards.reserve(options.ports.size());
  for (const std::string& ports : options.ports) forwards.push_back(open_forward(options.address, ports));

  const wire::CallDaemon daemon = link_to_daemon(options.sandbox);
  const std::stop_token interrupted = stop_on_signals();
  wire::ask(daemon, guest::Ping{}, Deadline(kPatience, interrupted));
  for (const Forward& forward : forwards) print(fmt::format("{} -> {}\n", forward.listener.name, forward.remote));
  serve(daemon, forwards, interrupted);
  return 0;
}

}  // namespace

void add_port_forward(Command& root) {
  const auto options = std::make_shared<ForwardOptions>();
  root.subcommand("port-forward", "Carry local TCP connections to ports of a sandbox")
      .required("sandbox", options->sandbox, "Its address or id")
      .option("ports", options->ports, "LOCAL:REMOTE, one port for both, or :REMOTE for a free local one")
      .option("--address", options->address, "Listen here, not on 127.0.0.1. Whoever can connect reaches the sandbox")
      .action([options] { return port_forward(*options); });
}

}  // namespace space::cli
