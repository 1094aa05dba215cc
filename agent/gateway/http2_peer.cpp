#include "agent/gateway/http2_peer.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "agent/gateway/http2_session_internal.hpp"
#include "agent/inspection/http_reader.hpp"

namespace space::gateway {
namespace {

// HPACK makes a field of 4 KiB from one byte, so only a body is taken in larger slices.
constexpr size_t kSliceBytes = 512;

}  // namespace

using inspection::HttpField;
using inspection::HttpHead;

Http2Peer::Http2Peer(Facing facing, Listener& listener, size_t& account)
    : session_(std::make_unique<Session>(facing, listener, account)) {}

Http2Peer::~Http2Peer() = default;

bool Http2Peer::receive(std::string_view& bytes) {
  if (session_->broken) return false;
  const size_t count = std::min(bytes.size(), std::max(kSliceBytes, session_->data_ahead));
  const auto* start = reinterpret_cast<const uint8_t*>(bytes.data());
  if (count > 0 && nghttp2_session_mem_recv(session_->raw, start, count) < 0) session_->broken = true;
  session_->data_ahead -= std::min(session_->data_ahead, count);
  session_->head_memory.set((session_->head.fields.capacity() * sizeof(HttpField)) +
                            std::min(session_->head_bytes, inspection::kMaxHttpHead));
  bytes.remove_prefix(count);
  return !session_->broken;
}

std::string_view Http2Peer::next_output() {
  if (session_->broken) return {};
  const uint8_t* bytes = nullptr;
  const ssize_t size = nghttp2_session_mem_send(session_->raw, &bytes);
  if (size < 0) session_->broken = true;
  return size > 0 ? std::string_view(reinterpret_cast<const char*>(bytes), size) : std::string_view();
}

bool Http2Peer::finished() const {
  return session_->broken ||
         (nghttp2_session_want_read(session_->raw) == 0 && nghttp2_session_want_write(session_->raw) == 0);
}

StreamId Http2Peer::send_request(const HttpHead& request, bool sensitive) {
  std::vector list{Session::field(":method", request.method), Session::field(":scheme", "https"),
                   Session::field(":authority", request.fields.front().value), Session::field(":path", request.target)};
  Session::add_fields(list, std::span(request.fields).subspan(1),
                      sensitive ? NGHTTP2_NV_FLAG_NO_INDEX : NGHTTP2_NV_FLAG_NONE);
  const nghttp2_data_provider body = Session::body_provider();
  const StreamId stream = nghttp2_submit_request(session_->raw, nullptr, list.data(), list.size(),
                                                 request.has_body ? &body : nullptr, nullptr);
  if (stream < 0) return 0;
  session_->outboxes.try_emplace(stream, session_->account);
  return stream;
}

void Http2Peer::send_response(StreamId stream, const HttpHead& response) {
  if (session_->outbox(stream) == nullptr) return;
  const std::string status = std::to_string(response.status);
  std::vector list{Session::field(":status", status)};
  Session::add_fields(list, response.fields, NGHTTP2_NV_FLAG_NONE);
  const nghttp2_data_provider body = Session::body_provider();
  const int result = response.status < 200 ? nghttp2_submit_headers(session_->raw, NGHTTP2_FLAG_NONE, stream, nullptr,
                                                                    list.data(), list.size(), nullptr)
                                           : nghttp2_submit_response(session_->raw, stream, list.data(), list.size(),
                                                                     response.has_body ? &body : nullptr);
  if (result < 0) session_->broken = true;
}

void Http2Peer::send_data(StreamId stream, std::string_view bytes) {
  Session::Outbox* box = session_->outbox(stream);
  if (box == nullptr || bytes.empty()) return;
  box->body.append(bytes);
  nghttp2_session_resume_data(session_->raw, stream);
}

void Http2Peer::send_end(StreamId stream, std::vector<HttpField> trailers) {
  Session::Outbox* box = session_->outbox(stream);
  if (box == nullptr) return;
  box->ended = true;
  box->trailers = std::move(trailers);
  nghttp2_session_resume_data(session_->raw, stream);
}

size_t Http2Peer::queued(StreamId stream) const {
  const Session::Outbox* box = session_->outbox(stream);
  return box != nullptr ? box->body.size() : 0;
}

size_t Http2Peer::queued() const {
  size_t bytes = 0;
  for (const auto& [stream, box] : session_->outboxes) bytes += box.body.size();
  return bytes;
}

void Http2Peer::open_window(StreamId stream, size_t bytes) {
  if (stream != 0 && bytes > 0) nghttp2_session_consume_stream(session_->raw, stream, bytes);
}

void Http2Peer::stop_request(StreamId stream) {
  Session::Outbox* box = session_->outbox(stream);
  if (box == nullptr || std::exchange(box->stops_request, true)) return;
  if (nghttp2_session_get_stream_local_close(session_->raw, stream) == 1) session_->stop_request_if_answered(stream);
}

void Http2Peer::reset(StreamId stream, Http2Error error) {
  if (session_->outboxes.erase(stream) == 0) return;
  nghttp2_submit_rst_stream(session_->raw, NGHTTP2_FLAG_NONE, stream, static_cast<uint32_t>(error));
}

void Http2Peer::go_away() {
  if (std::exchange(session_->going_away, true)) return;
  nghttp2_submit_goaway(session_->raw, NGHTTP2_FLAG_NONE, nghttp2_session_get_last_proc_stream_id(session_->raw),
                        NGHTTP2_NO_ERROR, nullptr, 0);
}

}  // namespace space::gateway
