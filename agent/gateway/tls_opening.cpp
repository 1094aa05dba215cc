#include <algorithm>
#include <utility>

#include "agent/gateway/charge.hpp"
#include "agent/gateway/dial.hpp"
#include "agent/gateway/stages.hpp"
#include "agent/gateway/tls_hello.hpp"

namespace space::gateway {
namespace {

using policy::Outcome;

// The server is reached before the guest's hello is answered. The guest then gets the protocol that the server chose,
// and nothing has to be translated. With no server TLS is ended all the same, so that a response can say why.
class TlsOpening final : public Stage {
 public:
  explicit TlsOpening(Connection& connection) : connection_(connection), client_(connection.client) {
    connection_.close_after(kOpeningLimit);
  }

  void advance() override {
    if (admission_) {
      shake_hands();
    } else if (!dial_) {
      read_hello();
    }
    if (dial_ && client_.failed()) connection_.abort();
    if (dial_ && connection_.goes_on() && dial_->advance()) {
      std::optional<Obstacle> obstacle = dial_->obstacle();
      dial_.reset();
      answer_hello(std::move(obstacle));
    }
  }

 private:
  // It stays in the stream's input, to be sent on or answered.
  void read_hello() {
    client_.fill();
    auto hello = reader_->feed(client_.input.view().substr(fed_));
    fed_ = client_.input.size();
    // OpenSSL keeps the bytes as they came, and again as a message.
    copies_.set(hello ? 0 : 2 * fed_);
    if (!hello && client_.ended()) hello = {.refusal = "the TLS hello was not finished"};
    if (!hello) return;
    reader_.reset();
    if (hello->host.empty()) {
      refuse({.protocol = "tls", .port = connection_.port, .outcome = Outcome::kMalformed, .reason = hello->refusal});
      return;
    }
    offered_ = std::move(hello->protocols);
    std::erase_if(offered_, [](const std::string& name) { return name != kHttp1 && name != kHttp2; });
    follow(connection_.route.emplace(find_route(connection_.guest, "tls", hello->host, connection_.port)), *hello);
  }

  void follow(const Route& route, const TlsHello& hello) {
    Guest& guest = connection_.guest;
    if (!route.allowed()) {
      answer_hello(std::nullopt);
    } else if (route.protocol == policy::Protocol::kPassthrough && hello.encrypted) {
      refuse(refusal_of(route.event, {Outcome::kMalformed, "an encrypted hello could name another host"}).event);
    } else if (route.protocol != policy::Protocol::kHttp) {
      connection_.hand_over(relay_raw(connection_));
    } else if (auto limited = count_toward_rate(guest, guest.handshakes, connection_.now())) {
      answer_hello(std::move(limited));
    } else {
      dial_.emplace(connection_, offered_);
    }
  }

  bool offers(std::string_view protocol) const { return std::ranges::count(offered_, protocol) > 0; }

  void answer_hello(std::optional<Obstacle> obstacle) {
    const bool only_http2 = offers(kHttp2) && !offers(kHttp1);
    const bool server_has_http2 = connection_.server && connection_.server->tls()->protocol() == kHttp2;
    if (connection_.server && only_http2 && !server_has_http2) {
      connection_.server.reset();
      obstacle = {Outcome::kUnreachable, "it does not speak HTTP/2, and the client speaks nothing else"};
    }
    std::string_view protocol = offers(kHttp1) ? kHttp1 : "";
    if (only_http2 || server_has_http2) protocol = kHttp2;

    const Route& route = *connection_.route;
    const auto today = std::chrono::system_clock::now();
    if (const auto lack = why_no_certificate(route.event.host, today)) {
      refuse(route.allowed() ? refusal_of(route.event, *lack).event : route.event);
      return;
    }
    client_.start_tls(connection_.guest.commons.issuer->accept(route.event.host, protocol, today));
    admission_ = std::make_unique<Admission>(connection_, std::move(obstacle));
    connection_.close_after(kOpeningLimit);
    connection_.wake();
  }

  std::optional<Obstacle> why_no_certificate(const std::string& host, Issuer::WallTime today) {
    Guest& guest = connection_.guest;
    if (!guest.commons.issuer) return Obstacle{Outcome::kUnreachable, "the gateway has no authority to end TLS with"};
    if (guest.commons.issuer->has_certificate(host, today) || guest.certificates.take(connection_.now())) return {};
    return Obstacle{Outcome::kLimited, "the sandbox asks for the certificates of too many hosts"};
  }

  void shake_hands() {
    const TlsSession& tls = *client_.tls();
    if (tls.state() == TlsSession::State::kShakingHands) client_.fill();
    if (tls.state() == TlsSession::State::kOpen || tls.state() == TlsSession::State::kClosed) {
      const auto relay = tls.protocol() == kHttp2 ? relay_http2 : relay_http1;
      connection_.hand_over(relay(connection_, std::move(admission_)));
    } else if (client_.ended()) {
      if (connection_.server) {
        const std::string why = tls.failure().empty() ? "it left" : tls.failure();
        admission_->record(refusal_of(connection_.route->event,
                                      {Outcome::kMalformed, "the client did not finish its TLS handshake: " + why}));
      }
      connection_.finish();
    }
  }

  void refuse(const policy::Event& event) {
    connection_.guest.log.record(event);
    client_.write(kTlsRefusal);
    connection_.finish();
  }

  Connection& connection_;
  Stream& client_;
  std::optional<TlsHelloReader> reader_{std::in_place};
  size_t fed_ = 0;
  Charge copies_{connection_.guest.budget.used};
  std::vector<std::string> offered_;
  std::optional<Dial> dial_;
  std::unique_ptr<Admission> admission_;
};

}  // namespace

std::unique_ptr<Stage> open_tls(Connection& connection) { return std::make_unique<TlsOpening>(connection); }

}  // namespace space::gateway
