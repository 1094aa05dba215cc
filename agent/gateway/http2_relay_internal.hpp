#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "agent/gateway/charge.hpp"
#include "agent/gateway/http2_peer.hpp"
#include "agent/gateway/masked_body.hpp"
#include "agent/gateway/stages.hpp"

namespace space::gateway {

// Carries HTTP/2: each of the guest's streams gets one to the server. A stream's window is opened as the other side
// takes its bytes, which is the back-pressure.
class Http2Relay final : public Stage {
 public:
  Http2Relay(Connection& connection, std::unique_ptr<Admission> admission);

  void advance() override;
  void reconsider() override;

 private:
  // Once less than this waits for one side of a stream, the other may send more.
  static constexpr size_t kLowWater = 64 * 1024;

  // What form a refusal takes.
  enum class Asker { kOrdinary, kHead, kGrpc };

  // One request that was admitted, and its response.
  struct Call {
    enum class Answer { kNone, kBody, kReceived, kPassedOn };

    Call(StreamId stream, inspection::Exchange its_exchange, size_t& account)
        : from_guest(stream), exchange(std::move(its_exchange)), form(account), masked(account), parsed(account) {}

    StreamId from_guest;
    StreamId to_server = 0;  // until it is sent, and again once that stream has closed
    inspection::Exchange exchange;
    Asker asker = Asker::kOrdinary;
    bool request_ended = false;
    std::optional<inspection::HttpHead> held;  // while its form is collected
    Buffer form;
    Answer answer = Answer::kNone;
    MaskedBody masked;
    std::vector<inspection::HttpField> trailers;
    Charge parsed;  // the call itself, its exchange, the head if it is held, and the trailers
    // Received, and not yet given back as window.
    size_t owed_to_guest = 0;
    size_t owed_to_server = 0;
  };

  // In http2_requests.cpp.
  class FromGuest final : public Http2Peer::Listener {
   public:
    explicit FromGuest(Http2Relay& relay) : relay_(relay) {}

    void on_head(StreamId stream, inspection::HttpHead& head) override;
    void on_oversized_head(StreamId stream) override;
    void on_data(StreamId stream, std::string_view bytes) override;
    void on_end(StreamId stream, std::vector<inspection::HttpField>& trailers) override;
    void on_sent(StreamId stream) override;
    void on_close(StreamId stream, Http2Error error) override;
    void on_malformed(std::string_view fault) override;
    void on_goaway() override {}

   private:
    bool send(Call& call, const inspection::HttpHead& request);
    void send_form(Call& call);
    void count_wasted_stream();

    Http2Relay& relay_;
    Meter wasted_streams_{1000, 30s};
  };

  // In http2_responses.cpp.
  class FromServer final : public Http2Peer::Listener {
   public:
    explicit FromServer(Http2Relay& relay) : relay_(relay) {}

    void on_head(StreamId stream, inspection::HttpHead& head) override;
    void on_oversized_head(StreamId stream) override;
    void on_data(StreamId stream, std::string_view bytes) override;
    void on_end(StreamId stream, std::vector<inspection::HttpField>& trailers) override;
    void on_sent(StreamId stream) override;
    void on_close(StreamId stream, Http2Error error) override;
    void on_malformed(std::string_view /*fault*/) override {}
    void on_goaway() override { relay_.guest_.go_away(); }

   private:
    Call* find(StreamId stream);

    Http2Relay& relay_;
  };

  Call* find(StreamId from_guest);
  void read_server();
  void lose_server();
  // It may end the call.
  void move_response(Call& call);
  // These end it.
  void fail(Call& call, const std::string& fault_of_server);
  void refuse(Call& call, const Refusal& refusal);
  void forget(Call& call);

  void let_server_go(Call& call);
  void answer(StreamId stream, const Refusal& refusal, Asker asker);

  Connection& connection_;
  std::unique_ptr<Admission> admission_;
  FromGuest from_guest_{*this};
  FromServer from_server_{*this};
  Http2Peer guest_;
  std::optional<Http2Peer> server_;
  std::map<StreamId, Call> calls_;
  std::map<StreamId, Call*> by_server_stream_;
  std::set<StreamId> unfinished_;  // calls whose masking goes on in the next pass
};

}  // namespace space::gateway
