#include <utility>

#include "agent/gateway/http2_relay_internal.hpp"

namespace space::gateway {

using inspection::HttpField;
using inspection::HttpHead;

Http2Relay::Call* Http2Relay::FromServer::find(StreamId stream) {
  const auto found = relay_.by_server_stream_.find(stream);
  return found != relay_.by_server_stream_.end() ? found->second : nullptr;
}

void Http2Relay::FromServer::on_head(StreamId stream, HttpHead& head) {
  Call* call = find(stream);
  if (call == nullptr) return;
  const bool server_sends_body = head.has_body;
  if (const auto refusal = call->exchange.rewrite_response_head(head)) {
    relay_.refuse(*call, *refusal);
    return;
  }
  relay_.guest_.send_response(call->from_guest, head);
  if (head.status < 200) return;
  call->answer = head.has_body ? Call::Answer::kBody : Call::Answer::kPassedOn;
  if (server_sends_body && !head.has_body) {
    relay_.let_server_go(*call);
    relay_.guest_.stop_request(call->from_guest);
  }
}

void Http2Relay::FromServer::on_oversized_head(StreamId stream) {
  if (Call* call = find(stream)) relay_.fail(*call, "the headers of its response are too long");
}

void Http2Relay::FromServer::on_data(StreamId stream, std::string_view bytes) {
  Call* call = find(stream);
  if (call == nullptr) return;
  call->owed_to_server += bytes.size();
  if (call->exchange.masks()) {
    call->masked.add(bytes);
  } else {
    relay_.guest_.send_data(call->from_guest, bytes);
  }
  relay_.move_response(*call);
}

void Http2Relay::FromServer::on_end(StreamId stream, std::vector<HttpField>& trailers) {
  Call* call = find(stream);
  if (call == nullptr || call->answer != Call::Answer::kBody) return;
  call->answer = Call::Answer::kReceived;
  call->parsed.add(memory_of(trailers));
  call->trailers = std::move(trailers);
  relay_.move_response(*call);
}

void Http2Relay::FromServer::on_sent(StreamId stream) {
  Call* call = find(stream);
  if (call == nullptr || relay_.server_->queued(stream) >= kLowWater) return;
  relay_.guest_.open_window(call->from_guest, std::exchange(call->owed_to_guest, 0));
}

void Http2Relay::FromServer::on_close(StreamId stream, Http2Error error) {
  Call* call = find(stream);
  if (call == nullptr) return;
  relay_.by_server_stream_.erase(std::exchange(call->to_server, 0));
  if (call->answer >= Call::Answer::kReceived) {
    relay_.guest_.stop_request(call->from_guest);
    return;
  }
  relay_.guest_.reset(call->from_guest, error == Http2Error::kNone ? Http2Error::kInternal : error);
  relay_.forget(*call);
}

void Http2Relay::move_response(Call& call) {
  if (call.answer != Call::Answer::kBody && call.answer != Call::Answer::kReceived) return;
  if (call.exchange.masks() && guest_.queued(call.from_guest) >= kLowWater) return;
  std::string output;
  if (call.masked.has_more()) {
    if (!call.masked.step(call.exchange, output)) {
      fail(call, MaskedBody::kBroken);
      return;
    }
    guest_.send_data(call.from_guest, output);
  }
  if (call.masked.has_more()) {
    unfinished_.insert(call.from_guest);
    connection_.wake();
  } else if (call.answer == Call::Answer::kReceived) {
    output.clear();
    if (call.exchange.masks() && !call.exchange.end_response(call.trailers, output)) {
      fail(call, MaskedBody::kBroken);
      return;
    }
    guest_.send_data(call.from_guest, output);
    guest_.send_end(call.from_guest, std::move(call.trailers));
    call.answer = Call::Answer::kPassedOn;
  } else if (call.to_server != 0 && guest_.queued(call.from_guest) < kLowWater) {
    server_->open_window(call.to_server, std::exchange(call.owed_to_server, 0));
  }
}

}  // namespace space::gateway
