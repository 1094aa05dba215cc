#pragma once

#include <nghttp2/nghttp2.h>

#include <span>
#include <unordered_map>
#include <vector>

#include "agent/gateway/buffer.hpp"
#include "agent/gateway/charge.hpp"
#include "agent/gateway/http2_peer.hpp"

namespace space::gateway {

// nghttp2's session, and what its callbacks work on.
struct Http2Peer::Session {
  // The sending half of a stream.
  struct Outbox {
    explicit Outbox(size_t& account) : body(account) {}

    Buffer body;
    std::vector<inspection::HttpField> trailers;
    bool ended = false;
    bool stops_request = false;
  };

  Session(Facing its_facing, Listener& its_listener, size_t& its_account);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { nghttp2_session_del(raw); }

  Outbox* outbox(StreamId stream);
  static nghttp2_data_provider body_provider();
  static void add_fields(std::vector<nghttp2_nv>& list, std::span<const inspection::HttpField> fields, uint8_t flags);
  static nghttp2_nv field(std::string_view name, std::string_view value, uint8_t flags = NGHTTP2_NV_FLAG_NONE);
  void stop_request_if_answered(StreamId stream);
  void drop_head();

  // nghttp2 calls these, and they return its codes.
  int begin_frame(const nghttp2_frame_hd& header);
  void add_field(std::string_view name, std::string_view value);
  void end_frame(const nghttp2_frame& frame);
  void end_fields(StreamId stream, bool ends_stream);
  ssize_t read_body(StreamId stream, std::span<char> room, uint32_t& flags);
  void close(StreamId stream, uint32_t error);

  Facing facing;
  Listener& listener;
  size_t& account;
  nghttp2_session* raw = nullptr;
  std::unordered_map<StreamId, Outbox> outboxes;
  bool broken = false;
  bool going_away = false;
  size_t data_ahead = 0;  // at least so many of the next bytes belong to a DATA frame

  // The block of fields that is being read. There is only one at a time.
  inspection::HttpHead head;
  size_t head_bytes = 0;
  Charge head_memory{account};
  int continuations = 0;
};

}  // namespace space::gateway
