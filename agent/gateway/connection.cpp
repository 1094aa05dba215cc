#include <fmt/core.h>

#include <algorithm>

#include "agent/gateway/connection_internal.hpp"
#include "agent/gateway/resolver_internal.hpp"
#include "support/policy/matcher.hpp"

namespace space::gateway {
namespace {

constexpr size_t kReadBytes = 32 * 1024;
constexpr Duration kIdleLimit = 1h;
constexpr Duration kAddressLimit = 10s;
constexpr Duration kLingerLimit = 10s;

// Removes the addresses that the guard refuses. If that leaves none, says what the first one was.
std::optional<std::string_view> remove_refused(std::vector<policy::IpAddress>& addresses) {
  const auto own = addresses_of_this_node();
  const auto reason = policy::why_refused(addresses.front(), own);
  std::erase_if(addresses, [&](const auto& address) { return policy::why_refused(address, own).has_value(); });
  return addresses.empty() ? reason : std::nullopt;
}

}  // namespace

Task<bool> Stream::fill() {
  // Asio reports the end once, and a second read would wait for ever.
  if (ended) co_return false;
  const size_t held = input.size();
  input.resize(held + kReadBytes);
  ErrorCode error;
  const size_t count = co_await socket.async_read_some(asio::buffer(&input[held], kReadBytes), into(error));
  input.resize(held + count);
  last_active = Timer::clock_type::now();
  ended = error.failed();
  failed = ended && error != asio::error::eof;
  co_return !ended;
}

Task<bool> Stream::send(std::string_view bytes) {
  ErrorCode error;
  while (!bytes.empty() && !error) {
    const size_t count = co_await socket.async_write_some(asio::buffer(bytes.data(), bytes.size()), into(error));
    bytes.remove_prefix(count);
    last_active = Timer::clock_type::now();
  }
  co_return !error;
}

void Stream::end_sending() {
  ErrorCode ignored;
  std::ignore = socket.shutdown(Socket::shutdown_send, ignored);
}

Connection::Connection(std::shared_ptr<Guest> guest, Socket accepted, uint16_t port)
    : client(std::move(accepted)),
      server(Socket(client.socket.get_executor())),
      guest_(std::move(guest)),
      port_(port),
      watchdog_(client.socket.get_executor()) {
  set_quietly(client.socket, asio::ip::tcp::no_delay(true));
  guest_->connections.insert(this);
}

Connection::~Connection() { guest_->connections.erase(this); }

void Connection::log(std::string_view protocol, std::string_view host, std::string_view outcome) const {
  guest_->log.write(protocol, fmt::format("{}:{}", host.empty() ? "-" : host, port_), outcome);
}

Task<std::optional<HttpRefusal>> Connection::admit(std::string_view protocol, std::string host) {
  const policy::Decision decision = policy::decide(guest_->policies, host, port_);
  const std::string verdict = policy::explain(decision, guest_->policies);
  std::optional<HttpRefusal> refusal;
  if (!decision.allowed()) {
    log(protocol, host, "refused: " + verdict);
    refusal = HttpRefusal{403, fmt::format("{}:{} is {}", host, port_, verdict)};
    co_return refusal;
  }
  if (!route_) {
    route_ = Route{.protocol = protocol, .host = host, .upstream = decision.by.rule->upstream};
    refusal = co_await connect();
  } else if (route_->host != host) {
    refusal = HttpRefusal{421, "this connection is for " + route_->host};
  }
  if (!refusal) {
    log(protocol, host, verdict);
    co_return refusal;
  }
  refusal->reason = fmt::format("{}, but {}", verdict, refusal->reason);
  log(protocol, host, fmt::format("{}: {}", refusal->status == 502 ? "failed" : "refused", refusal->reason));
  refusal->reason = fmt::format("{}:{} is {}", host, port_, refusal->reason);
  co_return refusal;
}

// What a guest is told holds no address and no upstream: those are the operator's.
Task<std::optional<HttpRefusal>> Connection::connect() {
  close_after(kOpeningLimit);
  const bool redirected = !route_->upstream.empty();
  policy::Upstream place{.host = route_->host, .port = port_};
  if (redirected) place = policy::Upstream::parse(route_->upstream);

  Resolved found;
  if (const auto literal = policy::IpAddress::parse(place.host)) {
    found.addresses.push_back(*literal);
  } else {
    found = co_await resolve(place.host, redirected ? Search::kYes : Search::kNo);
  }
  if (found.addresses.empty()) co_return HttpRefusal{502, "it cannot be resolved: " + found.failure};
  if (!redirected) {
    if (const auto reason = remove_refused(found.addresses)) {
      co_return HttpRefusal{403, fmt::format("it resolves to {}, which only an upstream may have", *reason)};
    }
  }

  ErrorCode error = asio::error::operation_aborted;
  for (const policy::IpAddress& address : found.addresses) {
    // The policies may have changed while we waited.
    if (!client.socket.is_open()) break;
    error = co_await try_address(address, place.port);
    if (!error) co_return std::nullopt;
  }
  co_return HttpRefusal{502, "it cannot be reached: " + error.message()};
}

Task<ErrorCode> Connection::try_address(policy::IpAddress address, uint16_t port) {
  const asio::ip::tcp::endpoint endpoint(asio::ip::make_address(address.text()), port);
  // A timer that has already fired cannot be cancelled, so its handler looks whether this attempt is still there.
  const auto limit = std::make_shared<Timer>(watchdog_.get_executor(), kAddressLimit);
  limit->async_wait([this, attempt = std::weak_ptr(limit)](const ErrorCode& /*cancelled*/) {
    if (!attempt.expired()) close_quietly(server.socket);
  });
  ErrorCode error;
  co_await server.socket.async_connect(endpoint, into(error));
  if (!server.socket.is_open() && (!error || error == asio::error::operation_aborted)) error = asio::error::timed_out;
  set_quietly(server.socket, asio::ip::tcp::no_delay(true));
  if (error) close_quietly(server.socket);
  co_return error;
}

void Connection::reconsider() {
  if (!route_ || !client.socket.is_open()) return;
  const policy::Decision decision = policy::decide(guest_->policies, route_->host, port_);
  if (decision.allowed() && decision.by.rule->upstream == route_->upstream) return;
  log(route_->protocol, route_->host,
      "ended: " + (decision.allowed() ? "its upstream changed" : "now " + policy::explain(decision, guest_->policies)));
  abort();
}

void Connection::close_after(Duration limit) {
  only_when_idle_ = false;
  watch(Timer::clock_type::now() + limit);
}

void Connection::close_when_idle() {
  if (!std::exchange(only_when_idle_, true)) watch(Timer::clock_type::now() + kIdleLimit);
}

void Connection::watch(Timer::time_point until) {
  watchdog_.expires_at(until);
  watchdog_.async_wait([weak = weak_from_this()](const ErrorCode& cancelled) {
    const auto self = weak.lock();
    const auto now = Timer::clock_type::now();
    if (cancelled || !self || self->watchdog_.expiry() > now) return;
    const auto idle_until = std::max(self->client.last_active, self->server.last_active) + kIdleLimit;
    if (self->only_when_idle_ && idle_until > now) {
      self->watch(idle_until);
    } else {
      self->close();
    }
  });
}

void Connection::close() {
  close_quietly(client.socket);
  close_quietly(server.socket);
}

void Connection::abort() {
  for (Stream* side : {&client, &server}) set_quietly(side->socket, Socket::linger(true, 0));
  close();
}

Task<> Connection::say_and_close(std::string last_words) {
  close_quietly(server.socket);
  close_after(kLingerLimit);
  co_await client.send(last_words);
  client.end_sending();
}

Task<> Connection::discard_input() {
  bool more = true;
  while (more) {
    client.input.clear();
    more = co_await client.fill();
  }
}

Task<> pump(std::shared_ptr<Connection> connection, Stream& from, Stream& to) {
  bool more = true;
  while (more) {
    const bool sent = co_await to.send(from.input);
    // What `to` said before it failed may still be on its way, so the other direction ends the connection.
    if (!sent) co_return;
    from.input.clear();
    more = co_await from.fill();
  }
  if (from.failed) connection->abort();
  to.end_sending();
}

}  // namespace space::gateway
