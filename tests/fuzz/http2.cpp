#include <set>
#include <string>
#include <vector>

#include "agent/gateway/http2_peer.hpp"
#include "agent/inspection/http_reader.hpp"
#include "tests/fuzz/terms.hpp"

// An input is a byte for the size of each read, and the frames that a guest sends after its preface.
namespace space::fuzz {
namespace {

using gateway::Http2Peer;
using gateway::StreamId;

constexpr std::string_view kPreface{"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0", 33};
constexpr size_t kMostMemory = 4 << 20;

// Echoes the body of each request that passes, and resets the others.
class Echo final : public Http2Peer::Listener {
 public:
  explicit Echo(size_t& account) : peer_(Http2Peer::Facing::kGuest, *this, account) {}

  bool receive(std::string_view bytes) {
    const bool goes_on = peer_.receive(bytes);
    while (!peer_.next_output().empty()) {
    }
    return goes_on;
  }

  void on_head(StreamId stream, inspection::HttpHead& head) override {
    PROPERTY(stream % 2 == 1 && stream > last_);
    last_ = stream;
    PROPERTY(head.text().size() < 2 * inspection::kMaxHttpHead);
    if (knows_secret(head.text()) || !inspect(gateway_, head, true, true)) {
      peer_.reset(stream, gateway::Http2Error::kCancel);
      return;
    }
    open_.insert(stream);
    PROPERTY(open_.size() <= Http2Peer::kMaxStreams);
    peer_.send_response(stream, {.status = 200, .has_body = true});
  }
  void on_oversized_head(StreamId stream) override {
    open_.erase(stream);
    peer_.reset(stream, gateway::Http2Error::kCancel);
  }
  void on_data(StreamId stream, std::string_view bytes) override {
    PROPERTY(!ended_.contains(stream));
    peer_.send_data(stream, bytes);
    PROPERTY(peer_.queued(stream) <= Http2Peer::kGuestWindow);
  }
  void on_end(StreamId stream, std::vector<inspection::HttpField>& trailers) override {
    PROPERTY(ended_.insert(stream).second);
    peer_.send_end(stream, trailers);
  }
  void on_sent(StreamId /*stream*/) override {}
  void on_close(StreamId stream, gateway::Http2Error /*error*/) override { open_.erase(stream); }
  void on_malformed(std::string_view fault) override { PROPERTY(!fault.empty()); }
  void on_goaway() override {}

 private:
  Gateway gateway_;
  StreamId last_ = 0;
  std::set<StreamId> open_;
  std::set<StreamId> ended_;
  Http2Peer peer_;
};

}  // namespace

void check(std::string_view input) {
  const size_t step = 1 + take_byte(input);
  size_t account = 0;
  {
    Echo echo(account);
    PROPERTY(echo.receive(kPreface));
    while (!input.empty() && echo.receive(take_piece(input, step))) PROPERTY(account < kMostMemory);
  }
  PROPERTY(account == 0);
}

}  // namespace space::fuzz
