#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "agent/gateway/charge.hpp"
#include "agent/gateway/dial.hpp"
#include "agent/gateway/masked_body.hpp"
#include "agent/gateway/stages.hpp"
#include "agent/inspection/http_reader.hpp"

namespace space::gateway {

// Carries HTTP/1. A request and its response move side by side, since a server may answer before the body is through.
// The next request is read only after both, so that we know whether its bytes are HTTP at all.
class Http1Relay final : public Stage {
 public:
  Http1Relay(Connection& connection, std::unique_ptr<Admission> admission);

  void advance() override;
  void reconsider() override;

 private:
  using Reader = inspection::HttpReader;
  enum class Asking { kHead, kDialing, kForm, kBody, kDone, kWebSocket };
  enum class Answering { kNothing, kHead, kBody, kEnd, kDone, kWebSocket };

  // Those that return a bool say whether they got further. In http1_requests.cpp:
  bool move_request();
  bool read_request_head();
  void admit();
  bool reach_server();
  void begin_request();
  bool collect_form();
  void send_request_head();
  bool move_request_body();
  bool await_client();

  // In http1_responses.cpp:
  bool move_response();
  bool read_response_head();
  void begin_response(inspection::HttpHead& response, bool server_sends_body);
  bool move_response_body();
  bool mask_some();
  void end_response();
  bool move_websocket();

  // Ends the connection, with the refusal if no response has begun.
  void refuse(const Refusal& refusal);
  void refuse(const std::string& fault_of_server);
  static void write_body(Stream& to, std::string_view piece, bool chunked);
  static Reader::Progress read_head(Reader& reader, Stream& from);
  static Reader::Progress read_body(Reader& reader, Stream& from, std::string_view& piece);
  void write_head(Stream& to, const inspection::HttpHead& head);

  Connection& connection_;
  Stream& client_;
  std::unique_ptr<Admission> admission_;
  Reader request_{Reader::Kind::kRequest};
  Reader response_{Reader::Kind::kResponse};
  Asking asking_ = Asking::kHead;
  Answering answering_ = Answering::kNothing;
  std::optional<inspection::Exchange> exchange_;
  std::optional<Dial> dial_;
  Buffer form_;
  MaskedBody masked_;
  Charge heads_;
  std::string head_text_;
  bool is_first_ = true;
  bool head_begun_ = true;  // so the time limit runs
  bool chunks_request_ = false;
  bool chunks_response_ = false;
  bool is_last_ = false;
};

}  // namespace space::gateway
