#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "agent/inspection/http_message.hpp"

namespace space::gateway {

using StreamId = int32_t;

// Of RFC 9113. A peer's other codes are passed on as they are.
enum class Http2Error : uint32_t { kNone = 0, kInternal = 2, kRefusedStream = 7, kCancel = 8 };

// One end of an HTTP/2 connection, free of sockets. It keeps what it is given to send until the peer's windows let it
// go, and opens a stream's own window only as it is told to.
class Http2Peer {
 public:
  static constexpr uint32_t kMaxStreams = 100;
  // What a stream may send ahead. A guest is next door, and a server may be far.
  static constexpr uint32_t kGuestWindow = 128 * 1024;
  static constexpr uint32_t kServerWindow = 1024 * 1024;

  enum class Facing { kGuest, kServer };

  // Called from receive() and next_output(). It may call anything but those two.
  class Listener {
   public:
    virtual ~Listener() = default;
    // A request's :authority is its first field, as host. on_end() follows if it has no body, unless it is interim.
    virtual void on_head(StreamId stream, inspection::HttpHead& head) = 0;
    virtual void on_oversized_head(StreamId stream) = 0;
    virtual void on_data(StreamId stream, std::string_view bytes) = 0;
    virtual void on_end(StreamId stream, std::vector<inspection::HttpField>& trailers) = 0;
    // Less of the stream is queued than before.
    virtual void on_sent(StreamId stream) = 0;
    // Not after reset().
    virtual void on_close(StreamId stream, Http2Error error) = 0;
    virtual void on_malformed(std::string_view fault) = 0;
    virtual void on_goaway() = 0;
  };

  // Its memory is counted in `account`.
  Http2Peer(Facing facing, Listener& listener, size_t& account);
  ~Http2Peer();

  // Takes one slice from the front of `bytes`, which is little work whatever it holds. False if the connection cannot
  // go on.
  bool receive(std::string_view& bytes);
  // Empty if there is none. Valid until the next call.
  std::string_view next_output();
  // Whether it has nothing more to read or to send.
  bool finished() const;

  // Those that take a stream do nothing for one that has closed. The body of a head that has one follows by
  // send_data() and send_end().
  // Zero if no stream can be opened. `sensitive` keeps the fields out of the compression's table.
  StreamId send_request(const inspection::HttpHead& request, bool sensitive);
  void send_response(StreamId stream, const inspection::HttpHead& response);
  void send_data(StreamId stream, std::string_view bytes);
  void send_end(StreamId stream, std::vector<inspection::HttpField> trailers = {});
  size_t queued(StreamId stream) const;
  size_t queued() const;

  // Lets the peer send that much more.
  void open_window(StreamId stream, size_t bytes);
  // Tells a guest to send no more of its request, once it has the whole response.
  void stop_request(StreamId stream);
  void reset(StreamId stream, Http2Error error);
  // Lets the open streams end, and takes no new one.
  void go_away();

 private:
  struct Session;
  std::unique_ptr<Session> session_;
};

}  // namespace space::gateway
