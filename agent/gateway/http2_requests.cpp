#include <fmt/core.h>

#include <utility>

#include "agent/gateway/http2_relay_internal.hpp"
#include "agent/inspection/http_reader.hpp"

namespace space::gateway {
namespace {

bool is_grpc(std::string_view type) { return type == "application/grpc" || type.starts_with("application/grpc+"); }

}  // namespace

using inspection::HttpField;
using inspection::HttpHead;

void Http2Relay::FromGuest::on_head(StreamId stream, HttpHead& head) {
  if (relay_.connection_.over()) return;
  relay_.connection_.close_when_idle();
  Asker asker = head.method == "HEAD" ? Asker::kHead : Asker::kOrdinary;
  if (const std::string* type = head.find("content-type"); type != nullptr && is_grpc(*type)) asker = Asker::kGrpc;
  auto result = relay_.admission_->admit(head, true);
  if (const auto* refusal = std::get_if<Refusal>(&result)) {
    relay_.answer(stream, *refusal, asker);
    return;
  }
  Call& call = relay_.calls_
                   .try_emplace(stream, stream, std::move(std::get<inspection::Exchange>(result)),
                                relay_.connection_.guest.budget.used)
                   .first->second;
  call.asker = asker;
  call.parsed.add(sizeof(Call) + call.exchange.memory());
  if (!call.exchange.holds_form()) {
    send(call, head);
    return;
  }
  if (call.exchange.expects_continue()) relay_.guest_.send_response(stream, {.status = 100});
  call.parsed.add(memory_of(head));
  call.held = std::move(head);
}

// False if that has ended the call.
bool Http2Relay::FromGuest::send(Call& call, const HttpHead& request) {
  if (const auto refusal = relay_.server_ ? relay_.admission_->record_use(call.exchange) : std::nullopt) {
    relay_.refuse(call, *refusal);
    return false;
  }
  if (relay_.server_) call.to_server = relay_.server_->send_request(request, !call.exchange.event().credential.empty());
  if (call.to_server == 0) {
    // This tells the client that it is safe to try again.
    relay_.guest_.reset(call.from_guest, Http2Error::kRefusedStream);
    relay_.guest_.go_away();
    relay_.forget(call);
    return false;
  }
  relay_.by_server_stream_.emplace(call.to_server, &call);
  return true;
}

void Http2Relay::FromGuest::send_form(Call& call) {
  HttpHead request = *std::exchange(call.held, std::nullopt);
  std::string body(call.form.view());
  call.form.clear();
  call.form.trim();
  if (const auto refusal = call.exchange.fill_form(request, body, relay_.connection_.now())) {
    relay_.refuse(call, *refusal);
  } else if (send(call, request)) {
    relay_.server_->send_data(call.to_server, body);
    relay_.server_->send_end(call.to_server);
  }
}

void Http2Relay::FromGuest::on_oversized_head(StreamId stream) {
  const Refusal refusal =
      relay_.admission_->malformed({431, fmt::format("the headers are longer than {} bytes, or more than {}",
                                                     inspection::kMaxHttpHead, inspection::kMaxHttpFields)});
  if (Call* call = relay_.find(stream)) {
    relay_.refuse(*call, refusal);
  } else {
    relay_.answer(stream, refusal, Asker::kOrdinary);
  }
}

void Http2Relay::FromGuest::on_data(StreamId stream, std::string_view bytes) {
  Call* call = relay_.find(stream);
  if (call == nullptr) return;
  if (call->held) {
    call->form.append(bytes);
    relay_.guest_.open_window(stream, bytes.size());
    if (call->form.size() > inspection::kMaxForm) send_form(*call);
  } else if (const auto refusal = call->exchange.check_request_body(bytes)) {
    relay_.refuse(*call, *refusal);
  } else if (call->to_server != 0) {
    relay_.server_->send_data(call->to_server, bytes);
    call->owed_to_guest += bytes.size();
  } else {
    relay_.guest_.open_window(stream, bytes.size());
  }
}

void Http2Relay::FromGuest::on_end(StreamId stream, std::vector<HttpField>& /*trailers*/) {
  Call* call = relay_.find(stream);
  if (call == nullptr) return;
  call->request_ended = true;
  if (call->held) {
    send_form(*call);
  } else if (call->to_server != 0) {
    relay_.server_->send_end(call->to_server);
  }
}

void Http2Relay::FromGuest::on_sent(StreamId stream) {
  if (Call* call = relay_.find(stream)) relay_.move_response(*call);
}

void Http2Relay::FromGuest::on_close(StreamId stream, Http2Error error) {
  Call* call = relay_.find(stream);
  if (call == nullptr) {
    count_wasted_stream();
    return;
  }
  const bool answered = call->answer == Call::Answer::kPassedOn;
  if (answered && error == Http2Error::kNone && call->to_server != 0 && call->request_ended) {
    // The server answered early, and the end of the request is still on its way to it.
    relay_.by_server_stream_.erase(std::exchange(call->to_server, 0));
  }
  relay_.forget(*call);
  if (!answered) count_wasted_stream();
}

// Streams that are reset or refused as soon as they are opened would escape the limit on open ones.
void Http2Relay::FromGuest::count_wasted_stream() {
  if (relay_.connection_.over() || wasted_streams_.take(relay_.connection_.now())) return;
  Refusal refusal = relay_.admission_->malformed({429, "too many HTTP/2 streams were reset or refused"});
  refusal.event.outcome = policy::Outcome::kLimited;
  relay_.admission_->record(refusal);
  relay_.connection_.abort();
}

void Http2Relay::FromGuest::on_malformed(std::string_view fault) {
  relay_.admission_->record(relay_.admission_->malformed({400, fmt::format("the HTTP/2 is malformed: {}", fault)}));
  count_wasted_stream();
}

}  // namespace space::gateway
