#include "support/http/call.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "support/base/error.hpp"
#include "support/http/message.hpp"

namespace space::http {
namespace {

constexpr int kMostInterimReplies = 16;

std::string text_of(const RequestHead& head) {
  if (std::ranges::any_of(head.method + head.target, [](unsigned char byte) { return byte <= ' '; })) {
    throw Error("bad_request", "the request's target holds a blank or a line break");
  }
  std::string text = fmt::format("{} {} HTTP/1.1\r\n", head.method, head.target);
  for (const auto& [name, value] : head.headers) {
    if (!is_framing(name)) append_header(text, name, value);
  }
  if (!head.length) {
    text += "Transfer-Encoding: chunked\r\n";
  } else if (*head.length > 0 || (head.method != "GET" && head.method != "HEAD")) {
    text += fmt::format("Content-Length: {}\r\n", *head.length);
  }
  return text + "\r\n";
}

}  // namespace

struct Call::State {
  void send(std::string_view bytes, bool last) {
    if (left && (bytes.size() > *left || (last && bytes.size() < *left))) {
      throw Error("bad_request", "the request's body is not of the length that it gave");
    }
    std::string message = std::exchange(unsent, {});
    if (left) {
      *left -= bytes.size();
      message += bytes;
    } else {
      append_chunk(message, bytes);
      if (last) message += "0\r\n\r\n";
    }
    if (!message.empty()) peer->write(message);
    sent = last;
  }

  void receive() {
    std::array<char, kReadSize> buffer;
    const size_t count = peer->read_some(buffer);
    unread.append(buffer.data(), count);
    answered = answered || count > 0;
    if (count > 0) return;
    reader->take_end();
    if (!reader->done()) throw Error("unreachable", "the connection ended before the reply did");
  }

  Head next_head() {
    reader = MessageReader::of_reply(method);
    while (true) {
      if (auto head = reader->take_head(unread)) return std::move(*head);
      receive();
    }
  }

  Duplex* peer = nullptr;
  std::string method;
  // The writer's.
  std::string unsent;
  std::optional<uint64_t> left;
  std::atomic<bool> sent = false;
  // The reader's.
  std::unique_ptr<MessageReader> reader;
  std::string unread;
  bool answered = false;
  bool keep_alive = false;
};

Call::Call(Duplex& peer, const RequestHead& head) : state_(std::make_unique<State>()) {
  state_->peer = &peer;
  state_->method = head.method;
  state_->unsent = text_of(head);
  state_->left = head.length;
}

Call::~Call() = default;

void Call::write(std::string_view bytes) { state_->send(bytes, false); }

void Call::end_body(std::string_view bytes) { state_->send(bytes, true); }

ReplyHead Call::read_head() {
  for (int interim = 0; interim < kMostInterimReplies; ++interim) {
    Head head = state_->next_head();
    if (head.status < 100) break;
    if (head.status < 200 && head.status != 101) continue;
    state_->keep_alive = head.keep_alive && head.status != 101;
    return {.status = head.status, .headers = std::move(head.headers), .length = head.length};
  }
  throw Error("bad_reply", "the reply has no final status");
}

size_t Call::read_some(std::span<char> buffer) {
  while (!buffer.empty() && !state_->reader->done()) {
    if (const size_t count = state_->reader->take_body(state_->unread, buffer)) return count;
    if (!state_->reader->done()) state_->receive();
  }
  return 0;
}

bool Call::answered() const { return state_->answered; }

bool Call::reusable() const {
  return state_->sent && state_->keep_alive && state_->reader->done() && state_->unread.empty();
}

std::string Call::take_unread() { return std::exchange(state_->unread, {}); }

}  // namespace space::http
