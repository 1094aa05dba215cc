#include "agent/gateway/dial.hpp"

#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "support/crypto/hash.hpp"

namespace space::gateway {
namespace {

using inspection::HttpReader;
using policy::IpAddress;
using policy::Outcome;

constexpr Duration kAddressLimit = 10s;
constexpr Duration kScreeningLimit = 2s;

// No descriptor if it failed at once, and then errno says why.
Fd start_connecting(const IpAddress& address, uint16_t port) {
  sockaddr_in v4{.sin_family = AF_INET, .sin_port = htons(port)};
  sockaddr_in6 v6{.sin6_family = AF_INET6, .sin6_port = htons(port)};
  std::memcpy(address.is_v4() ? static_cast<void*>(&v4.sin_addr) : &v6.sin6_addr, address.bytes().data(),
              address.bytes().size());
  const auto* place = address.is_v4() ? reinterpret_cast<sockaddr*>(&v4) : reinterpret_cast<sockaddr*>(&v6);
  Fd opened(socket(place->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (opened && connect(opened.get(), place, address.is_v4() ? sizeof v4 : sizeof v6) < 0 && errno != EINPROGRESS) {
    const int why = errno;
    opened.close();
    errno = why;
  }
  return opened;
}

int pending_error(int socket) {
  int error = 0;
  socklen_t size = sizeof error;
  getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &size);
  return error;
}

Obstacle refused_address(const std::string& what) {
  return {Outcome::kRefusedAddress, fmt::format("it resolves to {}", what)};
}

std::string tunnel_request(const policy::Upstream& place, const Secret& login) {
  inspection::HttpHead head{.method = "CONNECT", .target = place.text(), .fields = {{"Host", place.text()}}};
  if (!login.empty()) head.fields.push_back({"Proxy-Authorization", "Basic " + crypto::to_base64(login.reveal())});
  return head.text();
}

}  // namespace

Dial::Dial(Connection& connection, std::optional<std::vector<std::string>> protocols)
    : connection_(connection),
      route_(*connection.route),
      protocols_(std::move(protocols)),
      first_hop_(is_proxied() ? policy::Upstream::parse(route_.proxy) : route_.place),
      step_(is_proxied() ? Step::kScreening : Step::kResolving),
      give_up_(connection.now() + kOpeningLimit),
      step_ends_(connection.now() + kScreeningLimit) {
  connection_.close_when_idle();
}

bool Dial::advance() {
  bool further = true;
  while (further) further = take_step();
  if (step_ != Step::kOver && connection_.reached(give_up_)) {
    fail(Outcome::kUnreachable, "it cannot be reached: it took too long");
  }
  return step_ == Step::kOver;
}

bool Dial::take_step() {
  switch (step_) {
    case Step::kScreening:
      return screen();
    case Step::kResolving:
      return resolve();
    case Step::kConnecting:
      return connect();
    case Step::kTunnelling:
      return tunnel();
    case Step::kShakingHands:
      return shake_hands();
    default:
      return false;
  }
}

// The proxy resolves the name again, and may take any of its addresses. Behind a proxy the node often cannot resolve
// public names at all, so only an answer can refuse.
bool Dial::screen() {
  if (!lookup_) lookup_.emplace(connection_, route_.place.host, route_.redirected ? Search::kYes : Search::kNo);
  const auto found = lookup_->advance();
  if (!found && !connection_.reached(step_ends_)) return false;
  lookup_.reset();
  if (found) route_.addresses = found->addresses;
  for (const IpAddress& address : route_.addresses) {
    if (const auto what = why_refused(connection_.guest, route_, address)) {
      return fail(Outcome::kRefusedAddress, refused_address(*what).reason);
    }
  }
  step_ = Step::kResolving;
  return true;
}

bool Dial::resolve() {
  const Search search = is_proxied() || route_.redirected ? Search::kYes : Search::kNo;
  if (!lookup_) lookup_.emplace(connection_, first_hop_.host, search);
  const auto found = lookup_->advance();
  if (!found) return false;
  lookup_.reset();
  if (found->addresses.empty()) {
    return fail(Outcome::kUnreachable,
                fmt::format("{} cannot be resolved: {}", is_proxied() ? "the company proxy" : "it", found->failure));
  }
  untried_.assign(found->addresses.rbegin(), found->addresses.rend());
  step_ = Step::kConnecting;
  return true;
}

bool Dial::connect() {
  auto& server = connection_.server;
  int error = 0;
  if (!server) {
    if (!try_next_address()) error = errno;
    if (error == 0) return true;
  } else if (server->socket().writable) {
    error = server->socket().failed ? pending_error(server->socket().get()) : 0;
  } else if (connection_.reached(step_ends_)) {
    error = ETIMEDOUT;
  } else {
    return false;
  }
  if (error != 0) {
    server.reset();
    last_attempt_ = {Outcome::kUnreachable, fmt::format("{} cannot be reached: {}",
                                                        is_proxied() ? "the company proxy" : "it", strerror(error))};
    return true;
  }
  if (!is_proxied()) return reached_server();
  server->write(tunnel_request(route_.place, connection_.guest.commons.proxy->login.secret));
  proxy_reply_.emplace(HttpReader::Kind::kResponseToHead);
  step_ = Step::kTunnelling;
  return true;
}

// False if it could not even start to connect, and then errno says why.
bool Dial::try_next_address() {
  if (untried_.empty()) return fail(last_attempt_->outcome, last_attempt_->reason);
  const IpAddress address = untried_.back();
  untried_.pop_back();
  if (!is_proxied()) {
    if (const auto what = why_refused(connection_.guest, route_, address)) {
      if (!last_attempt_) last_attempt_ = refused_address(*what);
      return true;
    }
    route_.addresses = {address};
  }
  Fd opened = start_connecting(address, first_hop_.port);
  if (!opened) return false;
  connection_.server.emplace(connection_, connection_.guest.budget, std::move(opened));
  step_ends_ = connection_.now() + kAddressLimit;
  return true;
}

bool Dial::tunnel() {
  Stream& server = *connection_.server;
  server.fill();
  std::string_view rest = server.input.view();
  const auto progress = proxy_reply_->read_head(rest);
  server.input.consume(server.input.size() - rest.size());
  if (progress == HttpReader::Progress::kNeedsMore && !server.ended()) return false;
  if (progress != HttpReader::Progress::kDone) return fail(Outcome::kUnreachable, "the company proxy gave no answer");
  const int status = proxy_reply_->head().status;
  if (status / 100 != 2) return fail(Outcome::kUnreachable, fmt::format("the company proxy answered {}", status));
  return reached_server();
}

bool Dial::reached_server() {
  step_ = protocols_ ? Step::kShakingHands : Step::kOver;
  if (!protocols_) return true;
  Trust& trust = connection_.guest.commons.trust;
  connection_.server->start_tls(trust.connect(route_.event.host, route_.ca + "\n" + route_.proxy_ca, *protocols_));
  return true;
}

bool Dial::shake_hands() {
  Stream& server = *connection_.server;
  server.fill();
  const TlsSession& tls = *server.tls();
  if (tls.state() == TlsSession::State::kFailed) {
    if (tls.distrusts_peer()) return fail(Outcome::kUntrusted, "its certificate is not trusted: " + tls.failure());
    return fail(Outcome::kUnreachable, "TLS with it failed: " + tls.failure());
  }
  if (tls.state() == TlsSession::State::kShakingHands) {
    return server.ended() && fail(Outcome::kUnreachable, "it closed the connection during the TLS handshake");
  }
  step_ = Step::kOver;
  return true;
}

bool Dial::fail(Outcome outcome, std::string reason) {
  obstacle_ = {outcome, std::move(reason)};
  lookup_.reset();
  connection_.server.reset();
  route_.addresses.clear();
  step_ = Step::kOver;
  return true;
}

}  // namespace space::gateway
