#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "guest/protocol/frames.hpp"
#include "guest/protocol/messages.hpp"
#include "support/base/error.hpp"
#include "support/base/unix_socket.hpp"

namespace space::test {

// The daemon's side of one connection. Its calls throw once the agent has hung up.
class Peer {
 public:
  explicit Peer(Fd socket) : socket_(std::move(socket)) {}

  guest::Message receive() {
    while (true) {
      if (std::optional<guest::Message> message = incoming_.next()) return *message;
      std::array<char, 4096> buffer;
      const size_t count = read_some(socket_.get(), buffer);
      if (count == 0) throw Error("closed", "the agent hung up");
      incoming_.feed({buffer.data(), count});
    }
  }

  void send_raw(std::string_view bytes) const { send_with_fds(socket_.get(), bytes, {}, 60s); }

  void send(guest::Kind kind, uint32_t stream, std::string_view body) const {
    guest::FrameWriter writer;
    writer.add(kind, stream, body);
    send_raw(writer.unsent());
  }

  void greet(uint32_t version = guest::kProtocolVersion) {
    const std::string nonce = guest::decode<guest::Hello>(receive().body)->nonce;
    const std::vector<std::string> operations{"ping", "echo", "start", "write", "read", "signal", "kill", "release"};
    send_raw(guest::kMarker);
    send(guest::Kind::kHello, 0, guest::encode(guest::Hello{version, nonce, operations}));
  }

  void echo(const guest::Message& call) const {
    send(guest::Kind::kReply, call.stream, guest::decode<guest::Call>(call.body)->argument);
  }

  void await_hang_up() {
    while (true) receive();
  }

 private:
  Fd socket_;
  guest::FrameReader incoming_;
};

}  // namespace space::test
