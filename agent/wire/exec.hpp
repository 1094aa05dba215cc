#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "agent/wire/client.hpp"
#include "agent/wire/recipe.hpp"
#include "guest/protocol/messages.hpp"
#include "support/base/deadline.hpp"
#include "support/http/client.hpp"

namespace space::wire {

// Makes one call on a guest's daemon, through its channel or through its agent, and returns the encoded reply.
using CallDaemon =
    std::function<std::string(std::string_view operation, const std::string& argument, const Deadline& deadline)>;

// Throws "bad_guest": a guest did `what`, which its daemon never would.
[[noreturn]] void throw_bad_guest(std::string_view what);
// Throws "too_large": a start does not fit in one message.
[[noreturn]] void throw_oversized_command();
// Throws "guest_failed", with the cause that a task wrote last on its stderr.
[[noreturn]] void throw_task_failure(int exit_code, std::string_view stderr_text);

template <typename Request>
typename Request::Reply ask(const CallDaemon& call, const Request& request, const Deadline& deadline) {
  auto reply = guest::decode<typename Request::Reply>(call(Request::kOperation, guest::encode(request), deadline));
  if (!reply) throw_bad_guest("sent a malformed reply");
  return *std::move(reply);
}

// Fills in what `start` leaves open. A relative working folder starts from the default one.
void apply_defaults(guest::Start& start, const CommandDefaults& defaults);

// A process in a guest, or a connection to one of its ports. The offsets that are kept here are its only state outside
// the guest, so any call may be repeated. One thread may read while another writes, and any may make the other calls.
class GuestProcess {
 public:
  // These start it, under a new id.
  GuestProcess(CallDaemon call, guest::Start start, const Deadline& deadline);
  GuestProcess(CallDaemon call, uint16_t port, const Deadline& deadline);

  // The next output, which may be none after some seconds.
  guest::Output read(const Deadline& deadline);
  // Waits until the guest has all the bytes. False if the process takes no more input.
  bool write(std::string_view bytes, const Deadline& deadline);
  void end_input(const Deadline& deadline);

  void signal(int number, const Deadline& deadline) const;
  void resize(guest::TerminalSize size, const Deadline& deadline) const;
  // Says that its caller is still there, while it neither reads nor writes.
  void renew(const Deadline& deadline) const { signal(0, deadline); }
  // Ends the whole tree.
  void kill(const Deadline& deadline) const;
  // Lets the daemon forget it, and ends its tree if it still runs. A failure is ignored: the lease does the same later.
  void release(const Deadline& deadline) const;

 private:
  CallDaemon call_;
  std::string id_;
  uint64_t out_offset_ = 0;
  uint64_t err_offset_ = 0;
  guest::InputState input_{.credit = guest::kChunkSize};
};

}  // namespace space::wire
