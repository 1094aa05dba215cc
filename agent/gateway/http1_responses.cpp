#include "agent/gateway/http1_relay_internal.hpp"

namespace space::gateway {

using inspection::HttpHead;
using Progress = inspection::HttpReader::Progress;

bool Http1Relay::move_response() {
  if (!connection_.server || dial_) return false;
  if (answering_ == Answering::kWebSocket) return move_websocket();
  if (answering_ == Answering::kNothing) {
    // A server that closes between requests is passed on as it is: clients know to try again on a new connection.
    Stream& server = *connection_.server;
    server.fill();
    if (server.ended() || !server.input.empty()) connection_.finish();
    return false;
  }
  if (!client_.has_room()) return false;
  if (answering_ == Answering::kHead) return read_response_head();
  if (masked_.has_more()) return mask_some();
  if (answering_ == Answering::kBody) return move_response_body();
  end_response();
  return true;
}

bool Http1Relay::read_response_head() {
  Stream& server = *connection_.server;
  const Progress progress = read_head(response_, server);
  if (progress == Progress::kNeedsMore) {
    if (server.fill()) return true;
    if (!server.ended()) return false;
    // It may have closed just as the request came, and then a client tries again only if it gets no response.
    if (server.input.empty() && (!is_first_ || client_.ended())) {
      connection_.finish();
    } else {
      refuse("it closed the connection without a response");
    }
    return true;
  }
  HttpHead& response = response_.head();
  const bool server_sends_body = response.has_body;
  if (progress == Progress::kRefused || (response.status == 101 && asking_ != Asking::kDone)) {
    refuse("its response is not the HTTP/1 that was asked for");
  } else if (const auto refusal = exchange_->rewrite_response_head(response)) {
    refuse(*refusal);
  } else if (response.status == 101) {
    write_head(client_, response);
    asking_ = Asking::kWebSocket;
    answering_ = Answering::kWebSocket;
  } else if (response.status < 200) {
    if (request_.head().minor_version > 0) write_head(client_, response);
    response_.reset(request_.head().method == "HEAD" ? Reader::Kind::kResponseToHead : Reader::Kind::kResponse);
  } else {
    begin_response(response, server_sends_body);
  }
  return true;
}

void Http1Relay::begin_response(HttpHead& response, bool server_sends_body) {
  const bool drops_body = server_sends_body && !response.has_body;
  chunks_response_ = response.has_body && !response.content_length() && request_.head().minor_version > 0;
  // A server that answers early may not read the rest of the body, or take it for another request.
  is_last_ = is_last_ || !response.keep_alive || drops_body || asking_ != Asking::kDone;
  response.minor_version = 1;
  if (chunks_response_) response.fields.push_back({"Transfer-Encoding", "chunked"});
  if (is_last_) response.fields.push_back({"Connection", "close"});
  write_head(client_, response);
  answering_ = response.has_body ? Answering::kBody : Answering::kDone;
}

bool Http1Relay::move_response_body() {
  Stream& server = *connection_.server;
  std::string_view piece;
  const Progress progress = read_body(response_, server, piece);
  if (exchange_->masks()) {
    masked_.add(piece);
  } else {
    write_body(client_, piece, chunks_response_);
  }
  if (progress == Progress::kNeedsMore) {
    if (!piece.empty() || server.fill()) return true;
    if (!server.ended()) return false;
  }
  if (progress == Progress::kDone || (response_.head().body_ends_at_close && !server.failed())) {
    answering_ = Answering::kEnd;
  } else if (chunks_response_ || response_.head().content_length()) {
    connection_.finish();
  } else {
    // Only a reset tells the client that a body which ends at the close is not whole.
    connection_.abort();
  }
  return true;
}

// Only one step in a pass, however little it gives.
bool Http1Relay::mask_some() {
  std::string output;
  if (!masked_.step(*exchange_, output)) {
    refuse(MaskedBody::kBroken);
    return false;
  }
  write_body(client_, output, chunks_response_ && answering_ != Answering::kWebSocket);
  if (masked_.has_more()) connection_.wake();
  return !masked_.has_more();
}

void Http1Relay::end_response() {
  std::string output;
  if (exchange_->masks() && !exchange_->end_response(response_.trailers(), output)) {
    refuse(MaskedBody::kBroken);
    return;
  }
  write_body(client_, output, chunks_response_);
  if (chunks_response_) {
    output.clear();
    inspection::append_last_chunk(output, response_.trailers());
    client_.write(output);
  }
  answering_ = Answering::kDone;
}

bool Http1Relay::move_websocket() {
  Stream& server = *connection_.server;
  pump(client_, server);
  if (exchange_->masks()) {
    if (!client_.has_room()) return false;
    if (masked_.has_more()) return mask_some();
    server.fill();
    masked_.add(server.input.view());
    server.input.clear();
    if (masked_.has_more()) return true;
    if (server.ended() && !server.failed()) client_.end_sending();
  } else {
    pump(server, client_);
  }
  close_if_drained(connection_);
  return false;
}

}  // namespace space::gateway
