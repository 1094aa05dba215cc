#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "support/base/error.hpp"
#include "support/http/listener.hpp"

namespace space::http {

// HTTP/1.1 on one connection, a request at a time. The event loop waits for each request's head. From there until
// finish() one worker has the session, and its calls block. They throw "client_gone".
class Session : public std::enable_shared_from_this<Session> {
 public:
  using OnRequest = std::function<void(std::shared_ptr<Session>)>;

  Session(std::shared_ptr<Connection> connection, OnRequest on_request);
  ~Session();

  // These two do not block. A refusal ends the connection.
  void await_request();
  void refuse(const Error& error);

  std::string_view method() const;
  std::string_view target() const;
  std::optional<std::string> header(std::string_view name) const;
  size_t read_body(std::span<char> buffer);

  bool has_replied() const { return reply_ != Reply::kNone; }
  void reply(int status, std::string_view content_type, std::string_view body);
  void begin_stream(int status, std::string_view content_type);
  void write(std::string_view bytes);
  // Ends the reply and waits for the next request. Without it, the client sees a stream break off.
  void finish();

 private:
  enum class Reply { kNone, kWhole, kStream };
  struct Parser;

  void read_head(const Deadline& deadline);
  void discard_input(const Deadline& deadline);
  void receive(Duration limit, Connection::Done done);
  void receive_more();
  void send(std::string_view bytes);
  std::string start_reply(Reply kind, int status, std::string_view content_type, size_t length);

  std::shared_ptr<Connection> connection_;
  OnRequest on_request_;
  std::unique_ptr<Parser> parser_;
  std::string unread_;
  Reply reply_ = Reply::kNone;
  bool keep_alive_ = false;
  bool awaits_continue_ = false;
};

}  // namespace space::http
