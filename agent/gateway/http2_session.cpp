#include <malloc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <new>
#include <type_traits>
#include <utility>

#include "agent/gateway/http2_session_internal.hpp"
#include "agent/inspection/http_reader.hpp"
#include "support/base/log.hpp"
#include "support/base/text.hpp"

namespace space::gateway {
namespace {

using inspection::HttpField;
using inspection::kMaxHttpHead;

constexpr size_t kFieldOverhead = 32;     // as HTTP/2 counts the size of a head
constexpr size_t kDataBytes = 16384 - 9;  // with its frame's header, one TLS record
constexpr int kMaxContinuations = 16;
// Only the streams' own windows hold data back, so one that stalls does not stop the others.
constexpr int32_t kConnectionWindow = 1 << 30;

void* resize_counted(void* block, size_t size, void* account) {
  const size_t before = malloc_usable_size(block);
  void* resized = std::realloc(block, std::max<size_t>(size, 1));
  if (resized != nullptr) *static_cast<size_t*>(account) += malloc_usable_size(resized) - before;
  return resized;
}

nghttp2_mem counted_memory(size_t& counter) {
  return {.mem_user_data = &counter,
          .malloc = [](size_t size, void* account) { return resize_counted(nullptr, size, account); },
          .free =
              [](void* block, void* account) {
                *static_cast<size_t*>(account) -= malloc_usable_size(block);
                std::free(block);
              },
          .calloc =
              [](size_t count, size_t size, void* account) {
                void* block = std::calloc(count, size);
                *static_cast<size_t*>(account) += malloc_usable_size(block);
                return block;
              },
          .realloc = resize_counted};
}

// No exception may pass through nghttp2.
template <typename Call>
int guarded(const Call& call) {
  try {
    if constexpr (std::is_void_v<decltype(call())>) {
      call();
      return 0;
    } else {
      return static_cast<int>(call());
    }
  } catch (const std::exception& error) {
    log::error("{}", error.what());
    return NGHTTP2_ERR_CALLBACK_FAILURE;
  }
}

std::string_view text(const uint8_t* bytes, size_t size) { return {reinterpret_cast<const char*>(bytes), size}; }

// A template only because the session's type is private.
template <typename Session>
void set_callbacks(nghttp2_session_callbacks* callbacks) {
  static constexpr auto kSelf = [](void* data) -> Session& { return *static_cast<Session*>(data); };
  nghttp2_session_callbacks_set_on_begin_frame_callback(
      callbacks, [](nghttp2_session*, const nghttp2_frame_hd* header, void* data) {
        return guarded([&] { return kSelf(data).begin_frame(*header); });
      });
  nghttp2_session_callbacks_set_on_header_callback(
      callbacks, [](nghttp2_session*, const nghttp2_frame*, const uint8_t* name, size_t name_size, const uint8_t* value,
                    size_t value_size, uint8_t, void* data) {
        return guarded([&] { kSelf(data).add_field(text(name, name_size), text(value, value_size)); });
      });
  // nghttp2 might only leave such a field out.
  nghttp2_session_callbacks_set_on_invalid_header_callback(
      callbacks,
      [](nghttp2_session*, const nghttp2_frame*, const uint8_t*, size_t, const uint8_t*, size_t, uint8_t,
         void*) -> int { return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE; });
  nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks,
                                                       [](nghttp2_session*, const nghttp2_frame* frame, void* data) {
                                                         return guarded([&] { kSelf(data).end_frame(*frame); });
                                                       });
  nghttp2_session_callbacks_set_on_invalid_frame_recv_callback(
      callbacks, [](nghttp2_session*, const nghttp2_frame*, int error, void* data) {
        return guarded([&] { kSelf(data).listener.on_malformed(nghttp2_strerror(error)); });
      });
  nghttp2_session_callbacks_set_on_data_chunk_recv_callback(
      callbacks, [](nghttp2_session* raw, uint8_t, StreamId stream, const uint8_t* bytes, size_t size, void* data) {
        nghttp2_session_consume_connection(raw, size);
        return guarded([&] { kSelf(data).listener.on_data(stream, text(bytes, size)); });
      });
  nghttp2_session_callbacks_set_on_frame_send_callback(
      callbacks, [](nghttp2_session*, const nghttp2_frame* frame, void* data) {
        if (frame->hd.type != NGHTTP2_DATA && frame->hd.type != NGHTTP2_HEADERS) return 0;
        return guarded([&] {
          kSelf(data).listener.on_sent(frame->hd.stream_id);
          if ((frame->hd.flags & NGHTTP2_FLAG_END_STREAM) != 0)
            kSelf(data).stop_request_if_answered(frame->hd.stream_id);
        });
      });
  nghttp2_session_callbacks_set_on_frame_not_send_callback(
      callbacks, [](nghttp2_session* raw, const nghttp2_frame* frame, int error, void*) {
        // The peer would wait for ever for a head that is too large to send.
        if (frame->hd.type != NGHTTP2_HEADERS || error != NGHTTP2_ERR_FRAME_SIZE_ERROR) return 0;
        if (frame->headers.cat == NGHTTP2_HCAT_REQUEST) return 0;
        return nghttp2_submit_rst_stream(raw, NGHTTP2_FLAG_NONE, frame->hd.stream_id, NGHTTP2_INTERNAL_ERROR);
      });
  nghttp2_session_callbacks_set_on_stream_close_callback(
      callbacks, [](nghttp2_session*, StreamId stream, uint32_t error, void* data) {
        return guarded([&] { kSelf(data).close(stream, error); });
      });
}

}  // namespace

Http2Peer::Session::Session(Facing its_facing, Listener& its_listener, size_t& its_account)
    : facing(its_facing), listener(its_listener), account(its_account) {
  nghttp2_session_callbacks* callbacks = nullptr;
  nghttp2_option* options = nullptr;
  if (nghttp2_session_callbacks_new(&callbacks) == 0 && nghttp2_option_new(&options) == 0) {
    set_callbacks<Session>(callbacks);
    nghttp2_option_set_no_auto_window_update(options, 1);
    nghttp2_option_set_no_closed_streams(options, 1);
    nghttp2_option_set_max_send_header_block_length(options, 2 * kMaxHttpHead);
    nghttp2_option_set_no_rfc9113_leading_and_trailing_ws_validation(options, facing == Facing::kServer ? 1 : 0);
    nghttp2_mem memory = counted_memory(account);
    const auto make = facing == Facing::kGuest ? nghttp2_session_server_new3 : nghttp2_session_client_new3;
    if (make(&raw, callbacks, this, options, &memory) != 0) raw = nullptr;
  }
  nghttp2_option_del(options);
  nghttp2_session_callbacks_del(callbacks);
  if (raw == nullptr) throw std::bad_alloc();

  using Setting = nghttp2_settings_entry;
  const bool for_guest = facing == Facing::kGuest;
  const std::array settings{for_guest ? Setting{NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, kMaxStreams}
                                      : Setting{NGHTTP2_SETTINGS_ENABLE_PUSH, 0},
                            Setting{NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, for_guest ? kGuestWindow : kServerWindow},
                            Setting{NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, kMaxHttpHead}};
  nghttp2_submit_settings(raw, NGHTTP2_FLAG_NONE, settings.data(), settings.size());
  nghttp2_session_set_local_window_size(raw, NGHTTP2_FLAG_NONE, 0, kConnectionWindow);
}

Http2Peer::Session::Outbox* Http2Peer::Session::outbox(StreamId stream) {
  const auto found = outboxes.find(stream);
  return found != outboxes.end() ? &found->second : nullptr;
}

// Assigning an empty head would leave its strings their memory.
void Http2Peer::Session::drop_head() {
  const inspection::HttpHead dropped = std::exchange(head, {});
  head_bytes = 0;
}

int Http2Peer::Session::begin_frame(const nghttp2_frame_hd& header) {
  data_ahead = header.type == NGHTTP2_DATA ? header.length : 0;
  if (header.type == NGHTTP2_HEADERS) {
    drop_head();
    continuations = 0;
  }
  if (header.type != NGHTTP2_CONTINUATION || ++continuations <= kMaxContinuations) return 0;
  listener.on_malformed("the headers come in too many frames");
  return NGHTTP2_ERR_CALLBACK_FAILURE;
}

// nghttp2 has checked the names and values, and that each of those that start with a colon comes once, and first.
void Http2Peer::Session::add_field(std::string_view name, std::string_view value) {
  head_bytes += name.size() + value.size() + kFieldOverhead;
  if (head.fields.size() == inspection::kMaxHttpFields) head_bytes += kMaxHttpHead;
  if (head_bytes > kMaxHttpHead) return;
  if (name == ":method") {
    head.method = value;
  } else if (name == ":path") {
    head.target = value;
  } else if (name == ":status") {
    head.status = static_cast<int>(parse_integer(value).value_or(0));
  } else if (name == ":authority") {
    head.fields.push_back({"host", std::string(value)});
  } else if (!name.starts_with(':')) {
    const std::string* host = name == "host" ? head.find("host") : nullptr;
    if (host == nullptr || *host != value) head.fields.push_back({std::string(name), std::string(trim(value))});
  }
}

void Http2Peer::Session::end_frame(const nghttp2_frame& frame) {
  const StreamId stream = frame.hd.stream_id;
  const bool ends_stream = (frame.hd.flags & NGHTTP2_FLAG_END_STREAM) != 0;
  if (frame.hd.type == NGHTTP2_GOAWAY) {
    listener.on_goaway();
  } else if (frame.hd.type == NGHTTP2_HEADERS) {
    if (frame.headers.cat == NGHTTP2_HCAT_REQUEST) outboxes.try_emplace(stream, account);
    end_fields(stream, ends_stream);
    drop_head();
  } else if (frame.hd.type == NGHTTP2_DATA && ends_stream) {
    std::vector<HttpField> none;
    listener.on_end(stream, none);
  }
}

void Http2Peer::Session::end_fields(StreamId stream, bool ends_stream) {
  if (head_bytes > kMaxHttpHead) {
    listener.on_oversized_head(stream);
    return;
  }
  if (!head.method.empty() || head.status != 0) {
    head.keep_alive = true;
    head.has_body = !ends_stream && head.status / 100 != 1;
    listener.on_head(stream, head);
    head.fields.clear();
  }
  if (ends_stream) listener.on_end(stream, head.fields);
}

nghttp2_data_provider Http2Peer::Session::body_provider() {
  return {.read_callback = [](nghttp2_session*, StreamId stream, uint8_t* bytes, size_t size, uint32_t* flags,
                              nghttp2_data_source*, void* data) -> ssize_t {
    return guarded(
        [&] { return static_cast<Session*>(data)->read_body(stream, {reinterpret_cast<char*>(bytes), size}, *flags); });
  }};
}

ssize_t Http2Peer::Session::read_body(StreamId stream, std::span<char> room, uint32_t& flags) {
  Outbox* box = outbox(stream);
  if (box == nullptr || (box->body.empty() && !box->ended)) return NGHTTP2_ERR_DEFERRED;
  const size_t count = box->body.view().copy(room.data(), std::min(room.size(), kDataBytes));
  box->body.consume(count);
  // Trimming a short queue at each frame would copy it again and again.
  if (box->body.empty() || box->body.size() > kGuestWindow || room.size() < kDataBytes) box->body.trim();
  if (box->body.empty() && box->ended) {
    flags |= NGHTTP2_DATA_FLAG_EOF;
    if (!box->trailers.empty()) {
      flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
      std::vector<nghttp2_nv> list;
      add_fields(list, box->trailers, NGHTTP2_NV_FLAG_NONE);
      if (nghttp2_submit_trailer(raw, stream, list.data(), list.size()) != 0) return NGHTTP2_ERR_CALLBACK_FAILURE;
    }
  }
  return static_cast<ssize_t>(count);
}

void Http2Peer::Session::stop_request_if_answered(StreamId stream) {
  Outbox* box = outbox(stream);
  if (box == nullptr || !box->stops_request || nghttp2_session_get_stream_remote_close(raw, stream) != 0) return;
  nghttp2_submit_rst_stream(raw, NGHTTP2_FLAG_NONE, stream, NGHTTP2_NO_ERROR);
}

void Http2Peer::Session::close(StreamId stream, uint32_t error) {
  if (outboxes.erase(stream) > 0) listener.on_close(stream, static_cast<Http2Error>(error));
}

// nghttp2 copies both, and puts the name in lower case.
nghttp2_nv Http2Peer::Session::field(std::string_view name, std::string_view value, uint8_t flags) {
  const auto bytes = [](std::string_view part) { return reinterpret_cast<uint8_t*>(const_cast<char*>(part.data())); };
  return {bytes(name), bytes(value), name.size(), value.size(), flags};
}

void Http2Peer::Session::add_fields(std::vector<nghttp2_nv>& list, std::span<const HttpField> fields, uint8_t flags) {
  for (const HttpField& each : fields) list.push_back(field(each.name, each.value, flags));
}

}  // namespace space::gateway
