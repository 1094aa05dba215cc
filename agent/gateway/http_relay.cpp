#include "agent/inspection/http_reader.hpp"
#include "agent/inspection/http_request.hpp"
#include "agent/gateway/relays_internal.hpp"

namespace space::gateway {
namespace {

using inspection::HttpHead;
using inspection::HttpReader;
using Progress = HttpReader::Progress;

// These two give kNeedsMore if a side ended too soon.
Task<Progress> read_head(HttpReader& reader, Stream& from) {
  Progress progress = reader.read_head(from.input);
  while (progress == Progress::kNeedsMore) {
    if (!co_await from.fill()) break;
    progress = reader.read_head(from.input);
  }
  co_return progress;
}

Task<Progress> forward(HttpReader& reader, Stream& from, Stream& to) {
  std::string output = reader.head().text();
  while (true) {
    const Progress progress = reader.read_body(from.input, output);
    if (progress == Progress::kRefused) co_return progress;
    if (!co_await to.send(output)) co_return Progress::kNeedsMore;
    output.clear();
    if (progress == Progress::kDone) co_return progress;
    if (!co_await from.fill()) co_return progress;
  }
}

// Two tasks carry a connection, since a server may answer before the request's body is through. A request is read only
// after the response to the one before, so that we know whether its bytes are HTTP at all.
class HttpRelay : public std::enable_shared_from_this<HttpRelay> {
 public:
  explicit HttpRelay(std::shared_ptr<Connection> connection)
      : connection_(std::move(connection)),
        client_(connection_->client),
        server_(connection_->server),
        turn_(client_.socket.get_executor(), Timer::time_point::max()) {}

  Task<> carry_requests() {
    bool more = true;
    while (more) {
      more = co_await carry_request();
      if (more) more = co_await wait_for_next_request();
    }
    if (phase_ == Phase::kWebSocket) {
      co_await pump(connection_, client_, server_);
      co_return;
    }
    if (!client_.failed) co_await connection_->discard_input();
    if (client_.failed) connection_->abort();
    server_.end_sending();
  }

 private:
  enum class Phase { kIdle, kAsked, kAnswering, kWebSocket, kOver };

  void enter(Phase phase) {
    if (phase_ != Phase::kOver) phase_ = phase;
    turn_.cancel();
  }

  // Ends the connection, with the refusal if there is one and no response has begun.
  Task<> finish(std::optional<HttpRefusal> refusal = {}) {
    const Phase before = phase_;
    enter(Phase::kOver);
    if (before == Phase::kOver) co_return;
    if (before == Phase::kAnswering && refusal) {
      connection_->abort();
      co_return;
    }
    std::string last_words = refusal ? refusal->text(!asked_for_head_) : "";
    co_await connection_->say_and_close(std::move(last_words));
  }

  Task<> refuse(HttpRefusal refusal) {
    connection_->log("http", host_, (refusal.status == 502 ? "failed: " : "refused: ") + refusal.reason);
    co_await finish(std::move(refusal));
  }

  Task<bool> carry_request() {
    HttpReader reader(HttpReader::Kind::kRequest);
    asked_for_head_ = false;
    Progress progress = co_await read_head(reader, client_);
    if (progress == Progress::kDone && phase_ == Phase::kIdle) {
      if (!co_await admit(reader.head())) co_return false;
      progress = co_await forward(reader, client_, server_);
    }
    if (progress == Progress::kRefused) co_await refuse(reader.refusal());
    co_return progress == Progress::kDone;
  }

  Task<bool> admit(HttpHead& request) {
    asked_for_head_ = request.method == "HEAD";
    const auto vetted = vet_request(request, connection_->port());
    if (const auto* refusal = std::get_if<HttpRefusal>(&vetted)) {
      co_await refuse(*refusal);
      co_return false;
    }
    const bool first = host_.empty();
    host_ = std::get<std::string>(vetted);
    const auto refusal = co_await connection_->admit("http", host_);
    if (refusal) co_await finish(refusal);
    if (phase_ == Phase::kOver) co_return false;
    offered_websocket_ = upgrades_to_websocket(request);
    enter(Phase::kAsked);
    connection_->close_when_idle();
    if (first) start(turn_.get_executor(), carry_responses(shared_from_this()));
    co_return true;
  }

  Task<bool> wait_for_next_request() {
    // Reading before the response has come is how we notice a client that leaves.
    if (client_.input.empty()) {
      if (!co_await client_.fill()) co_return false;
    }
    ErrorCode ignored;
    while (phase_ == Phase::kAsked || phase_ == Phase::kAnswering) co_await turn_.async_wait(into(ignored));
    if (phase_ == Phase::kIdle) connection_->close_after(kOpeningLimit);
    co_return phase_ == Phase::kIdle;
  }

  static Task<> carry_responses(std::shared_ptr<HttpRelay> self) {
    bool more = true;
    while (more) more = co_await self->carry_response();
    if (self->phase_ == Phase::kWebSocket) {
      co_await pump(self->connection_, self->server_, self->client_);
    } else {
      co_await self->finish();
    }
  }

  Task<bool> carry_response() {
    // A server that closes in silence is passed on as it is: clients know to try again on a new connection.
    if (server_.input.empty()) {
      if (!co_await server_.fill()) co_return false;
    }
    if (phase_ != Phase::kAsked) co_return false;
    HttpReader reader(asked_for_head_ ? HttpReader::Kind::kResponseToHead : HttpReader::Kind::kResponse);
    Progress progress = co_await read_head(reader, server_);
    if (phase_ != Phase::kAsked) co_return false;
    const HttpHead& response = reader.head();
    const bool switches = response.status == 101;
    if (progress != Progress::kDone || (switches && !(offered_websocket_ && upgrades_to_websocket(response)))) {
      HttpRefusal refusal{502, "the server's response is not the HTTP/1 that was asked for"};
      co_await refuse(std::move(refusal));
      co_return false;
    }
    enter(Phase::kAnswering);
    progress = co_await forward(reader, server_, client_);
    if (progress != Progress::kDone) {
      // Only a reset tells the client that a body which ends at the close is not whole.
      if (response.body_ends_at_close && server_.failed) connection_->abort();
      co_return false;
    }
    if (switches) {
      enter(Phase::kWebSocket);
      co_return false;
    }
    const bool interim = response.status < 200;
    if (!interim && !response.keep_alive) co_return false;
    enter(interim ? Phase::kAsked : Phase::kIdle);
    co_return true;
  }

  std::shared_ptr<Connection> connection_;
  Stream& client_;
  Stream& server_;
  Phase phase_ = Phase::kIdle;
  Timer turn_;  // never expires: it is cancelled at each change of phase
  std::string host_;
  bool asked_for_head_ = false;
  bool offered_websocket_ = false;
};

}  // namespace

Task<> relay_http(std::shared_ptr<Connection> connection) {
  const auto relay = std::make_shared<HttpRelay>(std::move(connection));
  co_await relay->carry_requests();
}

}  // namespace space::gateway
