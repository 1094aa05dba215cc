#include <fmt/core.h>

#include <utility>

#include "agent/gateway/http1_relay_internal.hpp"

namespace space::gateway {
namespace {

constexpr size_t kUsualHeadBytes = 4096;

}  // namespace

std::unique_ptr<Stage> relay_http1(Connection& connection, std::unique_ptr<Admission> admission) {
  return std::make_unique<Http1Relay>(connection, std::move(admission));
}

Http1Relay::Http1Relay(Connection& connection, std::unique_ptr<Admission> admission)
    : connection_(connection),
      client_(connection.client),
      admission_(std::move(admission)),
      form_(connection.guest.budget.used),
      masked_(connection.guest.budget.used),
      heads_(connection.guest.budget.used) {
  connection_.close_after(kOpeningLimit);
}

void Http1Relay::advance() {
  if (client_.failed()) connection_.abort();
  // The server comes first, so that no request is sent to one that has closed.
  while (connection_.goes_on() && (move_response() || (connection_.goes_on() && move_request()))) {
    if (answering_ != Answering::kDone) {
      if (!connection_.must_yield()) continue;
      connection_.wake();
      break;
    }
    if (is_last_) {
      connection_.finish();
      return;
    }
    exchange_.reset();
    request_.reset(Reader::Kind::kRequest);
    asking_ = Asking::kHead;
    answering_ = Answering::kNothing;
    is_first_ = false;
  }
  heads_.set(memory_of(request_.head()) + memory_of(request_.trailers()) + memory_of(response_.head()) +
             memory_of(response_.trailers()) + (exchange_ ? exchange_->memory() : 0));
}

void Http1Relay::reconsider() {
  if (!exchange_ || exchange_->still_allowed()) return;
  admission_->record_end(*exchange_);
  connection_.abort();
}

void Http1Relay::refuse(const Refusal& refusal) {
  admission_->record(refusal);
  if (answering_ != Answering::kNothing && answering_ != Answering::kHead) {
    connection_.abort();
    return;
  }
  if (connection_.server && asking_ == Asking::kBody) connection_.server->reset_on_close();
  connection_.server.reset();
  client_.write(refusal.response.text(request_.head().method != "HEAD"));
  connection_.finish();
}

void Http1Relay::refuse(const std::string& fault_of_server) {
  refuse(refusal_of(exchange_->event(), {policy::Outcome::kUnreachable, fault_of_server}));
}

void Http1Relay::write_head(Stream& to, const inspection::HttpHead& head) {
  head_text_.clear();
  head.append_to(head_text_);
  to.write(head_text_);
  if (head_text_.capacity() > kUsualHeadBytes) std::string().swap(head_text_);
}

void Http1Relay::write_body(Stream& to, std::string_view piece, bool chunked) {
  if (piece.empty()) return;
  if (chunked) to.write(fmt::format("{:x}\r\n", piece.size()));
  to.write(piece);
  if (chunked) to.write("\r\n");
}

Http1Relay::Reader::Progress Http1Relay::read_head(Reader& reader, Stream& from) {
  if (from.input.empty()) return Reader::Progress::kNeedsMore;
  std::string_view rest = from.input.view();
  const auto progress = reader.read_head(rest);
  from.input.consume(from.input.size() - rest.size());
  return progress;
}

Http1Relay::Reader::Progress Http1Relay::read_body(Reader& reader, Stream& from, std::string_view& piece) {
  std::string_view rest = from.input.view();
  const auto progress = reader.read_body(rest, piece);
  from.input.consume(from.input.size() - rest.size());
  return progress;
}

}  // namespace space::gateway
