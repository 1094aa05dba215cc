#include "agent/vm/qmp.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>

#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/base/unix_socket.hpp"

namespace space::agent {
namespace {

constexpr size_t kMaxReply = 1 << 20;
constexpr std::string_view kWaiting = "waiting for QEMU";

}  // namespace

Json Qmp::call(std::string_view command, const Json& arguments, const Deadline& deadline, int fd) {
  std::unique_lock turn(turn_, std::defer_lock);
  while (!turn.try_lock_for(50ms)) deadline.check(kWaiting);
  Json reply;
  try {
    if (!socket_) {
      socket_ = connect_unix(path_, SOCK_STREAM);
      unread_.clear();
      send("qmp_capabilities", Json::object(), deadline, -1);
    }
    reply = await(send(command, arguments, deadline, fd), deadline);
  } catch (const Error& error) {
    // A late reply is told apart by its id, so a slow QEMU keeps its connection.
    if (error.code() != "timeout" && error.code() != "cancelled") socket_.close();
    throw;
  }
  if (const Json* refusal = reply.find("error")) {
    throw Error("vmm", fmt::format("QEMU refused {}: {}", command, printable((*refusal)["desc"].as_string())));
  }
  return reply["return"];
}

int64_t Qmp::send(std::string_view command, const Json& arguments, const Deadline& deadline, int fd) {
  Json request = Json::object({{"execute", command}, {"id", ++last_id_}});
  if (!arguments.is_null()) request.set("arguments", arguments);
  send_with_fds(socket_.get(), request.dump() + "\n", std::span(&fd, fd < 0 ? 0 : 1), deadline);
  return last_id_;
}

Json Qmp::await(int64_t id, const Deadline& deadline) {
  while (true) {
    if (const size_t end = unread_.find('\n'); end != std::string::npos) {
      Json message = Json::parse(std::string_view(unread_).substr(0, end));
      unread_.erase(0, end + 1);
      if (message["id"] == Json(id)) return message;
      continue;
    }
    deadline.check(kWaiting);
    if (unread_.size() > kMaxReply) throw Error("vmm", "QEMU sent a reply of more than 1MiB");
    if (!wait_for(socket_.get(), POLLIN, deadline)) continue;
    std::array<char, 16384> buffer;
    const size_t count = read_some(socket_.get(), buffer);
    if (count == 0) throw Error("vmm", "QEMU closed its control socket");
    unread_.append(buffer.data(), count);
  }
}

}  // namespace space::agent
