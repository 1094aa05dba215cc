#include "support/http/client.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <openssl/crypto.h>
#include <unistd.h>

#include <mutex>
#include <utility>

// Asio needs <utility> first.
#include <cpprest/http_client.h>
#include <cpprest/producerconsumerstream.h>
#include <pplx/threadpool.h>

#include "support/base/error.hpp"
#include "support/base/fd.hpp"
#include "support/base/text.hpp"
#include "support/base/undo.hpp"
#include "support/http/errors.hpp"
#include "support/http/proxy.hpp"
#include "support/http/system_roots.hpp"
#include "support/http/transfer.hpp"

// The library's own frees nothing outside Windows, and so leaks a proxy's password with each request. This replaces it.
void web::details::zero_memory_deleter::operator()(utility::string_t* data) const { delete data; }

namespace space::http {
namespace {

// cpprestsdk's threads outlive main(), so OpenSSL must not free its tables at exit. Only its first call can say so.
[[gnu::constructor]] void keep_openssl_to_the_end() { OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr); }

namespace rest = web::http;
namespace streams = concurrency::streams;
using RestClient = rest::client::http_client;

// They only move bytes between sockets and buffers. The library would start 40.
constexpr size_t kThreads = 2;

// The library's stream buffers have some twenty methods. These two borrow those that it never calls.
using AnyBuffer = streams::details::basic_producer_consumer_buffer<uint8_t>;

class ReplyBuffer final : public AnyBuffer {
 public:
  explicit ReplyBuffer(std::shared_ptr<Transfer> transfer) : AnyBuffer(0), transfer_(std::move(transfer)) {}

  pplx::task<size_t> _putn(const uint8_t* bytes, size_t count) override {
    const pplx::task_completion_event<size_t> taken;
    transfer_->put_body({reinterpret_cast<const char*>(bytes), count}, [taken, count] { taken.set(count); });
    return pplx::create_task(taken);
  }

 private:
  std::shared_ptr<Transfer> transfer_;
};

// The library's own file stream waits for its thread pool from inside it, which a small pool cannot afford.
class FileBuffer final : public AnyBuffer {
 public:
  explicit FileBuffer(const std::filesystem::path& path) : AnyBuffer(0), file_(Fd::open(path, O_RDONLY)) {}

  bool can_seek() const override { return true; }
  pos_type seekpos(pos_type position, std::ios_base::openmode /*direction*/) override {
    return lseek(file_.get(), position, SEEK_SET);
  }
  // The library takes an early end for a failure.
  pplx::task<size_t> _getn(uint8_t* bytes, size_t count) override {
    return pplx::task_from_result<size_t>(std::max<ssize_t>(TEMP_FAILURE_RETRY(::read(file_.get(), bytes, count)), 0));
  }

 private:
  Fd file_;
};

void read_tls(boost::asio::ssl::context& context, const Tls& tls) {
  if (!tls.ca.empty()) {
    // A new store, so that the system's roots cannot vouch for this peer.
    SSL_CTX_set_cert_store(context.native_handle(), X509_STORE_new());
    context.add_certificate_authority(boost::asio::buffer(tls.ca));
  }
  if (!tls.certificate.empty()) {
    context.use_certificate_chain(boost::asio::buffer(tls.certificate));
    context.use_private_key(boost::asio::buffer(tls.key), boost::asio::ssl::context::pem);
  }
}

// A control plane shows the same files to each of its nodes, and OpenSSL 3 is slow to read them.
std::shared_ptr<boost::asio::ssl::context> read_tls_once(const Tls& tls) {
  struct Last {
    std::string files;
    std::shared_ptr<boost::asio::ssl::context> context;
  };
  // Never freed, since the library's threads outlive main().
  static const auto* const shared = new Guarded<Last>();
  const std::string files = tls.ca + '\0' + tls.certificate + '\0' + tls.key;
  const auto last = shared->lock();
  if (last->files != files) {
    auto context = std::make_shared<boost::asio::ssl::context>(boost::asio::ssl::context::tls_client);
    read_tls(*context, tls);
    *last = {.files = files, .context = std::move(context)};
  }
  return last->context;
}

void configure_tls(boost::asio::ssl::context& context, const Tls& tls) {
  SSL_CTX* own = context.native_handle();
  SSL_CTX_set_min_proto_version(own, TLS1_2_VERSION);
  if (tls.peer_name.empty() || tls.ca.empty() || tls.certificate.empty()) {
    read_tls(context, tls);
    return;
  }
  const auto read = read_tls_once(tls);
  SSL_CTX* model = read->native_handle();
  SSL_CTX_set1_cert_store(own, SSL_CTX_get_cert_store(model));
  STACK_OF(X509)* chain = nullptr;
  SSL_CTX_get_extra_chain_certs(model, static_cast<void*>(&chain));
  if (SSL_CTX_use_cert_and_key(own, SSL_CTX_get0_certificate(model), SSL_CTX_get0_privatekey(model), chain, 1) != 1) {
    throw Error("bad_certificate", "cannot use the certificate and its key");
  }
}

// No error quotes a URL, which may hold a password or a signature.
web::uri parse_url(const std::string& text, std::string_view what) {
  if (!web::uri::validate(text)) throw Error("bad_url", fmt::format("{} is not a valid URL", what));
  return text;
}

web::web_proxy proxy_at(const std::string& url) {
  const web::uri address = parse_url(url, "the proxy in http_proxy or https_proxy");
  web::web_proxy proxy(web::uri_builder(address).set_port(address.port() > 0 ? address.port() : 80).to_uri());
  if (const std::string& login = address.user_info(); !login.empty()) {
    const size_t colon = login.find(':');
    proxy.set_credentials({web::uri::decode(login.substr(0, colon)),
                           colon == std::string::npos ? "" : web::uri::decode(login.substr(colon + 1))});
  }
  return proxy;
}

rest::client::http_client_config config_for(const web::uri& origin, const Tls& tls) {
  rest::client::http_client_config config;
  config.set_max_redirects(0);
  // Transfer keeps the time: the library's clock would run on while a slow caller holds the reply back.
  config.set_timeout(std::chrono::hours(24 * 7));
  config.set_ssl_context_callback([tls](boost::asio::ssl::context& context) { configure_tls(context, tls); });
  if (!tls.peer_name.empty()) return config;
  if (const auto proxy = proxy_for(origin.scheme(), origin.host(), origin.port(), std::getenv)) {
    config.set_proxy(proxy_at(*proxy));
  }
  return config;
}

rest::http_request message_for(const Request& request, const std::shared_ptr<Transfer>& transfer) {
  rest::http_request message(request.method);
  message.set_request_uri(parse_url(request.target, "the request's target"));
  for (const auto& [name, value] : request.headers) {
    if ((name + value).find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos) {
      throw Error("bad_request", fmt::format("the header {} holds a line break", printable(name)));
    }
    message.headers().add(name, value);
  }
  if (!request.body_file.empty()) {
    const streams::streambuf<uint8_t> file(std::make_shared<FileBuffer>(request.body_file));
    message.set_body(file.create_istream(), std::filesystem::file_size(request.body_file));
  } else if (!request.body.empty()) {
    message.set_body(request.body, "application/octet-stream");
  }
  message.set_response_stream(streams::streambuf<uint8_t>(std::make_shared<ReplyBuffer>(transfer)).create_ostream());
  message.set_progress_handler([transfer](auto /*direction*/, auto /*bytes*/) { transfer->note_progress(); });
  return message;
}

void relay_reply(const pplx::task<rest::http_response>& reply, const std::shared_ptr<Transfer>& transfer) {
  reply
      .then([transfer](const rest::http_response& head) {
        Response response{.status = head.status_code()};
        for (const auto& [name, value] : head.headers()) response.headers.emplace(to_lower(name), value);
        transfer->put_head(std::move(response));
        return head.content_ready();
      })
      .then([transfer](const pplx::task<rest::http_response>& whole) {
        try {
          whole.get();
          transfer->end(std::nullopt);
        } catch (const std::exception& failure) {
          transfer->end(failure.what());
        }
      });
}

bool succeeded(const Response& response) { return response.status >= 200 && response.status < 300; }

}  // namespace

struct Client::State {
  struct Pool {
    std::shared_ptr<RestClient> client;
    bool used = false;  // so it may hold connections that the server has closed since
  };

  explicit State(const ClientOptions& given) : options(given), origin(parse_url(given.origin, "the server's address")) {
    if ((origin.scheme() != "http" && origin.scheme() != "https") || origin.host().empty()) {
      throw Error("bad_url", "the server's address must start with http:// or https://");
    }
    static std::once_flag sized;
    std::call_once(sized, crossplat::threadpool::initialize_with_threads, kThreads);
    drop_connections();
  }

  void drop_connections() { *pool.lock() = {std::make_shared<RestClient>(origin, config_for(origin, options.tls))}; }

  // The pool as it was before this use.
  Pool use_pool() const {
    const auto current = pool.lock();
    return {current->client, std::exchange(current->used, true)};
  }

  // Sets `answered` once the reply has begun.
  Response attempt(const Request& request, RestClient& client, bool& answered) const {
    const auto transfer = std::make_shared<Transfer>(request.idle_limit.value_or(options.idle_limit), request.stop);
    const pplx::cancellation_token_source cancellation;
    Undo hang_up([&] {
      cancellation.cancel();
      transfer->abandon();
    });
    {
      const SkipSystemRoots skip(!options.tls.ca.empty());
      rest::http_request message = message_for(request, transfer);
      // The library checks the certificate against this header, where there is one.
      if (!options.tls.peer_name.empty()) message.headers()["Host"] = options.tls.peer_name;
      relay_reply(client.request(message, cancellation.get_token()), transfer);
    }
    const auto from_network = [this](const auto& take) {
      try {
        return take();
      } catch (const Error& error) {
        if (error.code() == "cancelled") throw;
        throw unreachable(error.cause());
      }
    };
    Response response = from_network([&] { return transfer->take_head(); });
    answered = true;
    for (std::string bytes; !(bytes = from_network([&] { return transfer->take_body(); })).empty();) {
      if (request.on_body && succeeded(response)) {
        request.on_body(bytes);
      } else if (response.body.append(bytes).size() > request.body_limit) {
        throw Error("too_large", fmt::format("the reply of {} is larger than {} bytes", name(), request.body_limit));
      }
    }
    hang_up.commit();
    return response;
  }

  std::string name() const { return origin.host() + (origin.port() > 0 ? fmt::format(":{}", origin.port()) : ""); }

  Error unreachable(const std::string& reason) const {
    const bool handshake = reason.find("handshake") != std::string::npos;
    return {"unreachable", fmt::format("no answer from {}: {}", name(), reason),
            handshake ? "check that it speaks TLS, with a trusted certificate for that name" : ""};
  }

  ClientOptions options;
  web::uri origin;
  Guarded<Pool> pool;
};

Client::Client(const ClientOptions& options) : state_(std::make_unique<State>(options)) {}

Client::~Client() = default;

Response Client::send(const Request& request) const {
  const State::Pool pool = state_->use_pool();
  const Deadline silence(request.idle_limit.value_or(state_->options.idle_limit));
  bool answered = false;
  try {
    return state_->attempt(request, *pool.client, answered);
  } catch (const Error& error) {
    if (error.code() != "unreachable" || answered || !pool.used || silence.expired()) throw;
  }
  // The library tries again by itself if a kept connection fails on reading, but not if it fails on writing.
  state_->drop_connections();
  return state_->attempt(request, *state_->use_pool().client, answered);
}

const Response& Response::checked() const {
  if (succeeded(*this)) return *this;
  if (std::optional<Error> error = error_in(body)) throw std::move(*error);
  throw Error("http_status", fmt::format("the server answered {}: {}", status, printable(trim(body.substr(0, 300)))));
}

std::string percent_encode(std::string_view text) { return web::uri::encode_data_string(std::string(text)); }

}  // namespace space::http
