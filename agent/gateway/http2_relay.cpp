#include <fmt/core.h>

#include <utility>

#include "agent/gateway/http2_relay_internal.hpp"
#include "support/base/text.hpp"

namespace space::gateway {
namespace {

// False once nothing more will come of `from`.
bool read_into(Http2Peer& peer, Stream& from, Connection& connection) {
  const bool is_behind = !from.input.empty();
  if (!is_behind) from.fill();
  std::string_view rest = from.input.view();
  bool good = peer.receive(rest);
  while (good && !rest.empty() && !connection.over() && !connection.must_yield()) good = peer.receive(rest);
  from.input.consume(from.input.size() - rest.size());
  // The socket does not tell again of bytes that it has told of.
  if (is_behind || !rest.empty()) connection.wake();
  return good && !(rest.empty() && from.ended());
}

void write_from(Http2Peer& peer, Stream& to) {
  while (to.has_room()) {
    const std::string_view bytes = peer.next_output();
    if (bytes.empty()) return;
    to.write(bytes);
  }
}

// Clients of gRPC show no body, so the reason goes where they look for one.
inspection::HttpHead grpc_head(const inspection::HttpRefusal& refusal) {
  const std::string body = refusal.body();
  std::string message;
  for (const char byte : trim(body)) {
    const bool is_plain = byte >= ' ' && byte <= '~' && byte != '%';
    message += is_plain ? std::string(1, byte) : fmt::format("%{:02X}", static_cast<uint8_t>(byte));
  }
  constexpr const char* kPermissionDenied = "7";
  constexpr const char* kUnavailable = "14";
  const bool may_pass = refusal.status == 429 || refusal.status >= 500;
  return {.status = refusal.status,
          .fields = {{"content-type", "application/grpc"},
                     {"grpc-status", may_pass ? kUnavailable : kPermissionDenied},
                     {"grpc-message", std::move(message)}}};
}

}  // namespace

std::unique_ptr<Stage> relay_http2(Connection& connection, std::unique_ptr<Admission> admission) {
  return std::make_unique<Http2Relay>(connection, std::move(admission));
}

Http2Relay::Http2Relay(Connection& connection, std::unique_ptr<Admission> admission)
    : connection_(connection),
      admission_(std::move(admission)),
      guest_(Http2Peer::Facing::kGuest, from_guest_, connection.guest.budget.used) {
  if (connection.server) server_.emplace(Http2Peer::Facing::kServer, from_server_, connection.guest.budget.used);
  connection_.close_after(kOpeningLimit);
}

void Http2Relay::advance() {
  Stream& client = connection_.client;
  for (const StreamId stream : std::exchange(unfinished_, {})) {
    if (Call* call = find(stream)) move_response(*call);
  }
  if (server_ && client.has_room()) read_server();
  const bool guest_stays = (server_ && !connection_.server->has_room()) || read_into(guest_, client, connection_);
  if (client.failed()) connection_.abort();
  if (!connection_.goes_on()) return;
  write_from(guest_, client);
  if (server_) write_from(*server_, *connection_.server);
  if (server_ && server_->finished()) lose_server();
  if (!guest_stays || guest_.finished()) connection_.finish();
}

void Http2Relay::read_server() {
  if (connection_.guest.budget.tight()) {
    size_t waiting = guest_.queued();
    for (const auto& [stream, call] : calls_) waiting += call.masked.size();
    if (waiting > kLowWater) {
      // Nothing tells us when the VM's other connections have made room.
      connection_.wake_by(connection_.now() + 100ms);
      return;
    }
  }
  if (!read_into(*server_, *connection_.server, connection_)) lose_server();
}

void Http2Relay::lose_server() {
  server_.reset();
  connection_.server.reset();
  guest_.go_away();
  connection_.wake();
  for (const auto& [stream, call] : std::exchange(by_server_stream_, {})) {
    call->to_server = 0;
    if (call->answer < Call::Answer::kReceived) {
      fail(*call, "it closed the connection before its response was through");
    } else {
      guest_.stop_request(call->from_guest);
    }
  }
}

void Http2Relay::reconsider() {
  for (auto next = calls_.begin(); next != calls_.end();) {
    Call& call = (next++)->second;
    if (call.exchange.still_allowed()) continue;
    admission_->record_end(call.exchange);
    guest_.reset(call.from_guest, Http2Error::kCancel);
    forget(call);
  }
}

Http2Relay::Call* Http2Relay::find(StreamId from_guest) {
  const auto found = calls_.find(from_guest);
  return found != calls_.end() ? &found->second : nullptr;
}

void Http2Relay::fail(Call& call, const std::string& fault_of_server) {
  refuse(call, refusal_of(call.exchange.event(), {policy::Outcome::kUnreachable, fault_of_server}));
}

void Http2Relay::refuse(Call& call, const Refusal& refusal) {
  if (call.answer == Call::Answer::kNone) {
    answer(call.from_guest, refusal, call.asker);
  } else {
    admission_->record(refusal);
    guest_.reset(call.from_guest, Http2Error::kInternal);
  }
  forget(call);
}

void Http2Relay::answer(StreamId stream, const Refusal& refusal, Asker asker) {
  admission_->record(refusal);
  inspection::HttpHead head = asker == Asker::kGrpc ? grpc_head(refusal.response) : refusal.response.head();
  head.remove("connection");
  head.has_body = asker == Asker::kOrdinary;
  guest_.send_response(stream, head);
  if (head.has_body) guest_.send_data(stream, refusal.response.body());
  guest_.send_end(stream);
  guest_.stop_request(stream);
  // A new connection may have better luck.
  if (!server_) guest_.go_away();
}

void Http2Relay::let_server_go(Call& call) {
  if (call.to_server == 0) return;
  server_->reset(call.to_server, Http2Error::kCancel);
  by_server_stream_.erase(std::exchange(call.to_server, 0));
}

void Http2Relay::forget(Call& call) {
  let_server_go(call);
  calls_.erase(StreamId{call.from_guest});
}

}  // namespace space::gateway
