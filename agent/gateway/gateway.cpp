#include "agent/gateway/gateway.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include <array>
#include <csignal>
#include <map>

#include "agent/gateway/confine.hpp"
#include "agent/gateway/control.hpp"
#include "agent/gateway/entrance_internal.hpp"
#include "agent/gateway/tls_hello.hpp"
#include "support/base/error.hpp"
#include "support/base/unix_socket.hpp"

namespace space::gateway {
namespace {

constexpr Duration kTidyInterval = 1s;

// Holds the fleet's VMs, and does what agents ask.
class Gateway {
 public:
  explicit Gateway(asio::io_context& loop) : loop_(&loop) {}

  Task<> accept_agents() {
    Descriptor listener(*loop_, kControlListenerFd);
    while (true) {
      co_await listener.async_wait(Descriptor::wait_read, asio::use_awaitable);
      const int agent = accept4(kControlListenerFd, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
      if (agent >= 0) start(loop_->get_executor(), obey(Descriptor(*loop_, agent)));
    }
  }

  Task<> tidy_log() {
    Timer timer(*loop_);
    while (true) {
      timer.expires_after(kTidyInterval);
      co_await timer.async_wait(asio::use_awaitable);
      for (auto& [id, machine] : machines_) machine.entrance->log().report_left_out();
      rotate_if_full(STDERR_FILENO, kOlderLogFd);
    }
  }

 private:
  struct Machine {
    Stamp stamp;
    std::unique_ptr<Entrance> entrance;
  };

  Task<> obey(Descriptor agent) {
    ++agents_;
    try {
      bool more = true;
      while (more) more = co_await obey_request(agent);
    } catch (const std::exception& error) {
      log::warning("lost the agent: {}", error.what());
    }
    if (--agents_ == 0 && machines_.empty()) loop_->stop();
  }

  Task<bool> obey_request(Descriptor& agent) {
    std::string line;
    std::vector<Fd> fds;
    std::array<char, 16384> buffer;
    while (!line.ends_with('\n')) {
      co_await agent.async_wait(Descriptor::wait_read, asio::use_awaitable);
      const size_t count = receive_with_fds(agent.native_handle(), buffer, fds);
      if (count == 0 || line.size() > kMaxControlLine) co_return false;
      line.append(buffer.data(), count);
    }
    const std::string reply = to_json(reply_to(line, std::move(fds))).dump() + "\n";
    for (size_t sent = 0; sent < reply.size();) {
      const size_t count = co_await agent.async_write_some(asio::buffer(reply) + sent, asio::use_awaitable);
      sent += count;
    }
    co_return true;
  }

  Reply reply_to(std::string_view line, std::vector<Fd> fds) {
    try {
      const Json json = Json::parse(line);
      if (json["version"] != kControlVersion) {
        return {.error = fmt::format("it speaks version {}, not {}", kControlVersion, json["version"].dump())};
      }
      auto request = from_json<Request>(json);
      if (request.settings) settings_stamp_ = request.settings_stamp;
      if (request.operation == Operation::kServe) serve(request, std::move(fds));
      if (request.operation == Operation::kDrop) machines_.erase(request.id);
      Reply reply{.count = machines_.size(), .settings_stamp = settings_stamp_};
      if (request.operation == Operation::kList) {
        for (const auto& [id, machine] : machines_) reply.served.emplace(id, machine.stamp);
      } else if (const auto named = machines_.find(request.id); named != machines_.end()) {
        reply.served.emplace(request.id, named->second.stamp);
      }
      return reply;
    } catch (const std::exception& error) {
      return {.error = error.what()};
    }
  }

  void serve(Request& request, std::vector<Fd> fds) {
    if (fds.size() == 2) {
      auto entrance =
          std::make_unique<Entrance>(loop_->get_executor(), request.id, std::move(fds[0]), std::move(fds[1]));
      machines_[request.id].entrance = std::move(entrance);
    }
    const auto machine = machines_.find(request.id);
    if (machine == machines_.end()) throw Error("no_listeners", "it has no listeners for " + request.id);
    machine->second.stamp = request.stamp;
    machine->second.entrance->set_policies(request.policies.empty() ? request.terms.policies : request.policies);
  }

  asio::io_context* loop_;
  std::map<std::string, Machine> machines_;
  std::string settings_stamp_;
  int agents_ = 0;
};

bool was_given_listener() {
  int listening = 0;
  socklen_t size = sizeof listening;
  return getsockopt(kControlListenerFd, SOL_SOCKET, SO_ACCEPTCONN, &listening, &size) == 0 && listening != 0;
}

}  // namespace

void run(std::string_view fleet) {
  if (!was_given_listener()) {
    throw Error("not_for_people", "only the agent can start a gateway",
                "give a sandbox an egress policy, and `space apply` starts one");
  }
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
  log::info("the gateway of fleet {} starts", fleet);
  TlsHelloReader::prepare();
  confine();

  asio::io_context loop(1);
  Gateway gateway(loop);
  start(loop.get_executor(), gateway.accept_agents());
  start(loop.get_executor(), gateway.tidy_log());
  loop.run();
}

}  // namespace space::gateway
