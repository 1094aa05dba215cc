#include "support/http/server.hpp"

#include <fmt/core.h>

#include <array>

#include "support/base/error.hpp"
#include "support/base/log.hpp"
#include "support/base/text.hpp"
#include "support/http/errors.hpp"
#include "support/http/listener.hpp"
#include "support/http/session.hpp"
#include "support/http/target.hpp"
#include "support/http/workers.hpp"

namespace space::http {
namespace {

constexpr size_t kMaxRequests = 4096;
// How long replies that are under way may take once the server shuts down.
constexpr Duration kShutdownGrace = 3s;

std::optional<std::string> value_in(const Values& values, std::string_view name) {
  const auto found = values.find(name);
  return found == values.end() ? std::nullopt : std::optional(found->second);
}

class RoutedExchange final : public Exchange {
 public:
  RoutedExchange(Session& session, Values parameters, Values query, std::stop_token stop)
      : session_(&session), parameters_(std::move(parameters)), query_(std::move(query)), stop_(std::move(stop)) {}

  std::string parameter(std::string_view name) const override { return value_in(parameters_, name).value(); }
  std::optional<std::string> query(std::string_view name) const override { return value_in(query_, name); }
  std::optional<std::string> header(std::string_view name) const override { return session_->header(name); }
  std::stop_token stop() const override { return stop_; }
  size_t read_some(std::span<char> buffer) override { return session_->read_body(buffer); }
  void reply(int status, std::string_view type, std::string_view body) override { session_->reply(status, type, body); }
  void begin_stream(int status, std::string_view type, std::optional<uint64_t>) override {
    session_->begin_stream(status, type);
  }
  std::string_view method() const override { return session_->method(); }
  std::string_view target() const override { return session_->target(); }
  const HeaderList& queries() const override { throw Error("internal", "not built yet"); }
  HeaderList headers() const override { throw Error("internal", "not built yet"); }
  std::stop_token abandoned() override { return stop_; }
  void add_header(std::string_view, std::string_view) override {}
  Duplex& take_over(std::string_view) override { throw Error("internal", "not built yet"); }
  int status() const override { return 0; }
  void write(std::string_view bytes) override { session_->write(bytes); }

 private:
  Session* session_;
  Values parameters_;
  Values query_;
  std::stop_token stop_;
};

// The query may hold a user's text, so logs and errors leave it out.
std::string describe(const Session& session) {
  return fmt::format("{} {}", session.method(), printable(session.target().substr(0, session.target().find('?'))));
}

void reply_with_error(Session& session, const Error& error) {
  if (error.code() == "client_gone") return;
  const int status = status_of(error);
  if (status == 500 || session.has_replied()) log::warning("{}: {}", describe(session), error.cause());
  if (session.has_replied()) return;
  try {
    session.reply(status, kJsonType, error_body(error).dump());
    session.finish();
  } catch (const Error&) {
    // Ignored: the client has gone.
  }
}

}  // namespace

std::string Exchange::read_body(size_t limit) {
  const auto too_large = [limit] {
    return Error("too_large", fmt::format("the request's body is larger than {} bytes", limit));
  };
  if (std::cmp_greater(parse_integer(header("Content-Length").value_or("")).value_or(0), limit)) throw too_large();
  std::string body;
  std::array<char, 16384> buffer;
  while (const size_t count = read_some(buffer)) {
    if (body.size() + count > limit) throw too_large();
    body.append(buffer.data(), count);
  }
  return body;
}

void Exchange::reply(int status, const Json& body) { reply(status, kJsonType, body.dump()); }

struct Server::State {
  State(const ServerOptions& options, std::vector<Route> served)
      : routes(std::move(served)), listener(options, [this](std::shared_ptr<Connection> connection) {
          std::make_shared<Session>(std::move(connection), std::bind_front(&State::dispatch, this))->await_request();
        }) {}

  void dispatch(const std::shared_ptr<Session>& session) {
    if (workers.start([this, session] { serve(*session); })) return;
    // A server that is going away just closes the connection, which clients know how to take.
    if (stopping.stop_requested()) return;
    session->refuse(Error("busy", fmt::format("the server is working on {} requests", kMaxRequests), "try again"));
  }

  void serve(Session& session) const {
    try {
      route(session);
      if (!session.has_replied()) session.reply(204, {}, {});
      session.finish();
    } catch (const Error& error) {
      reply_with_error(session, error);
    } catch (const std::exception& failure) {
      reply_with_error(session, Error("internal", failure.what()));
    }
  }

  void route(Session& session) const {
    Target target = Target::parse(session.target());
    std::vector<std::string> other_methods;
    for (const Route& route : routes) {
      std::optional<Values> parameters = target.match(route.path);
      if (!parameters) continue;
      if (route.method == session.method()) {
        RoutedExchange exchange(session, std::move(*parameters), std::move(target.query), stopping.get_token());
        route.handler(exchange);
        return;
      }
      other_methods.push_back(route.method);
    }
    const std::string cause = "this server has no route " + describe(session);
    if (other_methods.empty()) throw Error("not_found", cause);
    throw Error("method_not_allowed", cause, "use " + join(other_methods, " or "));
  }

  std::vector<Route> routes;
  std::stop_source stopping;
  Workers workers{kMaxRequests};
  Listener listener;
};

Server::Server(const ServerOptions& options, std::vector<Route> routes)
    : state_(std::make_unique<State>(options, std::move(routes))) {}

Server::~Server() {
  state_->listener.stop_accepting();
  state_->stopping.request_stop();
  state_->workers.close(kShutdownGrace);
  state_->listener.close_connections();
  state_->workers.join();
}

uint16_t Server::port() const { return state_->listener.port(); }

}  // namespace space::http
