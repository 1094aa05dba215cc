#include "support/http/listener.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include <map>
#include <thread>
#include <utility>

// Asio needs <utility> first.
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>

#include "support/base/error.hpp"
#include "support/base/fd.hpp"
#include "support/base/log.hpp"

namespace space::http {
namespace {

namespace asio = boost::asio;
using Tcp = asio::ip::tcp;
using Failure = boost::system::error_code;

constexpr size_t kMaxConnections = 8192;
constexpr size_t kMaxHandshakes = 2048;
constexpr Duration kHandshakeLimit = 30s;

asio::ssl::context tls_context(const Tls& tls) try {
  asio::ssl::context context(asio::ssl::context::tls_server);
  SSL_CTX* native = context.native_handle();
  SSL_CTX_set_min_proto_version(native, TLS1_2_VERSION);
  // With no session to resume, each connection shows its certificate.
  SSL_CTX_set_options(native, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_session_cache_mode(native, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(native, 0);
  context.use_certificate_chain(asio::buffer(tls.certificate));
  context.use_private_key(asio::buffer(tls.key), asio::ssl::context::pem);
  if (!tls.ca.empty()) {
    context.add_certificate_authority(asio::buffer(tls.ca));
    context.set_verify_mode(asio::ssl::verify_peer | asio::ssl::verify_fail_if_no_peer_cert);
  }
  return context;
} catch (const boost::system::system_error& failure) {
  throw Error("bad_certificate", fmt::format("cannot use the TLS files: {}", failure.what()),
              "give a certificate, its key and the CA's certificate, each in PEM");
}

Tcp::endpoint endpoint_of(const ServerOptions& options) {
  Failure failure;
  const auto address = asio::ip::make_address(options.address, failure);
  if (failure) throw Error("bad_address", fmt::format("cannot listen on {}: it is no IP address", options.address));
  return {address, options.port};
}

// Asio would make its sockets without close-on-exec.
Fd listen_on(const Tcp::endpoint& endpoint) {
  const std::string doing = fmt::format("listen on {} port {}", endpoint.address().to_string(), endpoint.port());
  Fd listener(check_errno(socket(endpoint.protocol().family(), SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), doing));
  const int on = 1;
  check_errno(setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on), doing);
  // Accepted sockets inherit these two.
  check_errno(setsockopt(listener.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), doing);
  check_errno(setsockopt(listener.get(), SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on), doing);
  check_errno(bind(listener.get(), endpoint.data(), endpoint.size()), doing);
  check_errno(listen(listener.get(), SOMAXCONN), doing);
  return listener;
}

class Socket final : public Connection, public std::enable_shared_from_this<Socket> {
 public:
  Socket(asio::io_context& io, const Tcp& protocol, Fd accepted) : io_(&io), tcp_(io), timer_(io) {
    tcp_.assign(protocol, accepted.get());
    accepted.release();
  }

  void shake_hands(asio::ssl::context& context, const std::function<void(bool)>& done) {
    tls_.emplace(tcp_, context);
    const auto finish = limited(kHandshakeLimit, [done](size_t succeeded) { done(succeeded != 0); });
    tls_->async_handshake(asio::ssl::stream_base::server, [finish](const Failure& failure) { finish(failure, 1); });
  }

  void read_some(std::span<char> buffer, Duration limit, Done done) override {
    asio::post(*io_, [this, self = shared_from_this(), buffer, limit, done = std::move(done)] {
      const auto room = asio::buffer(buffer.data(), buffer.size());
      tls_ ? tls_->async_read_some(room, limited(limit, done)) : tcp_.async_read_some(room, limited(limit, done));
    });
  }

  void write(std::string_view bytes, Duration limit, Done done) override {
    asio::post(*io_, [this, self = shared_from_this(), bytes, limit, done = std::move(done)] {
      const auto data = asio::buffer(bytes.data(), bytes.size());
      tls_ ? asio::async_write(*tls_, data, limited(limit, done)) : asio::async_write(tcp_, data, limited(limit, done));
    });
  }

  void close() {
    Failure ignored;
    std::ignore = tcp_.close(ignored);
  }

 private:
  // Starts the clock of one operation, and returns its completion handler.
  std::function<void(const Failure&, size_t)> limited(Duration limit, Done done) {
    timer_.expires_after(limit);
    timer_.async_wait([weak = weak_from_this()](const Failure& cancelled) {
      if (const auto self = weak.lock(); self && !cancelled) self->close();
    });
    return [self = shared_from_this(), done = std::move(done)](const Failure& failure, size_t count) {
      self->timer_.cancel();
      done(failure ? 0 : count);
    };
  }

  asio::io_context* io_;
  Tcp::socket tcp_;
  std::optional<asio::ssl::stream<Tcp::socket&>> tls_;
  asio::steady_timer timer_;
};

// By order of arrival.
using Sockets = std::map<uint64_t, std::weak_ptr<Socket>>;

}  // namespace

class Listener::Loop {
 public:
  Loop(const ServerOptions& options, OnConnection on_connection)
      : endpoint_(endpoint_of(options)), on_connection_(std::move(on_connection)) {
    if (options.tls) tls_.emplace(tls_context(*options.tls));
    acceptor_.assign(endpoint_.protocol(), listen_on(endpoint_).release());
    endpoint_ = acceptor_.local_endpoint();
    await_clients();
    thread_ = std::jthread([this] { run(); });
  }

  ~Loop() { io_.stop(); }

  uint16_t port() const { return endpoint_.port(); }

  void stop_accepting() {
    asio::post(io_, [this] { acceptor_.close(); });
  }

  void close_connections() {
    asio::post(io_, [this] {
      for (const auto& [number, weak] : sockets_) {
        if (const auto socket = weak.lock()) socket->close();
      }
    });
  }

 private:
  void run() {
    const auto keep_running = asio::make_work_guard(io_);
    while (!io_.stopped()) {
      try {
        io_.run();
      } catch (const std::exception& failure) {
        log::error("dropped a connection: {}", failure.what());
      }
    }
  }

  void await_clients() {
    acceptor_.async_wait(Tcp::acceptor::wait_read, [this](const Failure& /*closed*/) { accept_clients(); });
  }

  void accept_clients() {
    if (!acceptor_.is_open()) return;
    Fd accepted(accept4(acceptor_.native_handle(), nullptr, nullptr, SOCK_CLOEXEC));
    if (accepted) {
      asio::post(io_, [this] { accept_clients(); });
      admit(std::move(accepted));
    } else if (errno == EAGAIN) {
      await_clients();
    } else {
      // Most likely we are out of descriptors, and clients wait in the kernel's queue until some are free.
      pause_.expires_after(50ms);
      pause_.async_wait([this](const Failure& /*cancelled*/) { accept_clients(); });
    }
  }

  void admit(Fd accepted) {
    const uint64_t number = ++admitted_;
    if (number % 256 == 0 || sockets_.size() >= kMaxConnections) {
      std::erase_if(sockets_, [](const auto& entry) { return entry.second.expired(); });
    }
    if (sockets_.size() >= kMaxConnections) return;
    const auto socket = std::make_shared<Socket>(io_, endpoint_.protocol(), std::move(accepted));
    sockets_.emplace(number, socket);
    if (!tls_) {
      on_connection_(socket);
      return;
    }
    // The oldest stranger makes way, so that those who never finish a handshake cannot keep others out.
    if (strangers_.size() >= kMaxHandshakes) {
      if (const auto oldest = strangers_.extract(strangers_.begin()).mapped().lock()) oldest->close();
    }
    strangers_.emplace(number, socket);
    socket->shake_hands(*tls_, [this, number, socket](bool trusted) {
      strangers_.erase(number);
      if (trusted) on_connection_(socket);
    });
  }

  Tcp::endpoint endpoint_;
  OnConnection on_connection_;
  std::optional<asio::ssl::context> tls_;
  asio::io_context io_;
  Tcp::acceptor acceptor_{io_};
  asio::steady_timer pause_{io_};
  uint64_t admitted_ = 0;
  Sockets sockets_;
  Sockets strangers_;
  std::jthread thread_;
};

Listener::Listener(const ServerOptions& options, OnConnection on_connection)
    : loop_(std::make_unique<Loop>(options, std::move(on_connection))) {}

Listener::~Listener() = default;

uint16_t Listener::port() const { return loop_->port(); }

void Listener::stop_accepting() { loop_->stop_accepting(); }

void Listener::close_connections() { loop_->close_connections(); }

}  // namespace space::http
