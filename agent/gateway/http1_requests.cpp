#include <utility>

#include "agent/gateway/http1_relay_internal.hpp"

namespace space::gateway {

using inspection::Exchange;
using inspection::HttpHead;
using Progress = inspection::HttpReader::Progress;

bool Http1Relay::move_request() {
  switch (asking_) {
    case Asking::kHead:
      return read_request_head();
    case Asking::kDialing:
      return reach_server();
    case Asking::kForm:
      return collect_form();
    case Asking::kBody:
      return move_request_body();
    case Asking::kDone:
      // Reading before the response has come is how we notice a client that leaves.
      if (client_.input.empty()) client_.fill();
      if (client_.input.empty() && client_.ended()) connection_.server->end_sending();
      return false;
    default:
      return false;
  }
}

bool Http1Relay::read_request_head() {
  if (!client_.has_room()) return false;
  const Progress progress = read_head(request_, client_);
  if (progress == Progress::kNeedsMore) {
    if (!client_.input.empty() && !std::exchange(head_begun_, true)) connection_.close_after(kOpeningLimit);
    return await_client();
  }
  head_begun_ = false;
  connection_.close_when_idle();
  if (progress == Progress::kRefused) {
    refuse(admission_->malformed(request_.refusal()));
  } else {
    admit();
  }
  return true;
}

bool Http1Relay::await_client() {
  if (client_.fill()) return true;
  if (client_.ended()) connection_.finish();
  return false;
}

void Http1Relay::admit() {
  auto result = admission_->admit(request_.head(), false);
  if (const auto* refusal = std::get_if<Refusal>(&result)) {
    refuse(*refusal);
    return;
  }
  const policy::Event& event = exchange_.emplace(std::move(std::get<Exchange>(result))).event();
  if (connection_.server) {
    begin_request();
    return;
  }
  connection_.route = find_route(connection_.guest, event.protocol, event.host, event.port);
  dial_.emplace(connection_);
  asking_ = Asking::kDialing;
}

bool Http1Relay::reach_server() {
  if (!dial_->advance()) return false;
  if (dial_->obstacle()) {
    refuse(refusal_of(exchange_->event(), *dial_->obstacle()));
  } else {
    begin_request();
  }
  dial_.reset();
  return true;
}

void Http1Relay::begin_request() {
  if (!exchange_->holds_form()) {
    send_request_head();
    return;
  }
  if (exchange_->expects_continue()) client_.write("HTTP/1.1 100 Continue\r\n\r\n");
  asking_ = Asking::kForm;
}

bool Http1Relay::collect_form() {
  std::string_view piece;
  const Progress progress = read_body(request_, client_, piece);
  form_.append(piece);
  if (progress == Progress::kRefused) {
    refuse(admission_->malformed(request_.refusal()));
    return true;
  }
  if (progress == Progress::kNeedsMore && form_.size() <= inspection::kMaxForm) return !piece.empty() || await_client();

  std::string body(form_.view());
  form_.clear();
  form_.trim();
  if (const auto refusal = exchange_->fill_form(request_.head(), body, connection_.now())) {
    refuse(*refusal);
    return true;
  }
  send_request_head();
  if (connection_.goes_on()) connection_.server->write(body);
  asking_ = Asking::kDone;
  return true;
}

void Http1Relay::send_request_head() {
  if (const auto refusal = admission_->record_use(*exchange_)) {
    refuse(*refusal);
    return;
  }
  HttpHead& request = request_.head();
  chunks_request_ = request.has_body && !request.content_length();
  is_last_ = !request.keep_alive || request.minor_version == 0;
  if (chunks_request_) request.fields.push_back({"Transfer-Encoding", "chunked"});
  if (is_last_ && !exchange_->offers_websocket()) request.fields.push_back({"Connection", "close"});
  write_head(*connection_.server, request);
  response_.reset(request.method == "HEAD" ? Reader::Kind::kResponseToHead : Reader::Kind::kResponse);
  asking_ = request.has_body ? Asking::kBody : Asking::kDone;
  answering_ = Answering::kHead;
}

bool Http1Relay::move_request_body() {
  Stream& server = *connection_.server;
  if (!server.has_room()) return false;
  std::string_view piece;
  const Progress progress = read_body(request_, client_, piece);
  if (progress == Progress::kRefused) {
    refuse(admission_->malformed(request_.refusal()));
    return true;
  }
  if (const auto refusal = exchange_->check_request_body(piece)) {
    refuse(*refusal);
    return true;
  }
  write_body(server, piece, chunks_request_);
  if (progress == Progress::kNeedsMore) return !piece.empty() || await_client();
  if (chunks_request_) server.write("0\r\n\r\n");
  asking_ = Asking::kDone;
  return true;
}

}  // namespace space::gateway
