#include "agent/firecracker/api.hpp"

#include <fmt/core.h>
#include <poll.h>

#include <array>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <string>

#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/base/unix_socket.hpp"

namespace space::agent::firecracker {
namespace {

namespace http = boost::beast::http;

constexpr size_t kMaxReply = 64 << 10;

std::string request_for(const ApiCall& call) {
  const std::string start = fmt::format("{} {} HTTP/1.1\r\nHost: localhost\r\n", call.method, call.path);
  if (call.body.is_null()) return start + "\r\n";
  const std::string body = call.body.dump();
  return fmt::format("{}Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{}", start, body.size(), body);
}

http::response<http::string_body> read_reply(const Fd& socket, const Deadline& deadline) {
  http::response_parser<http::string_body> parser;
  parser.eager(true);
  parser.body_limit(kMaxReply);
  std::string unread;
  for (size_t total = 0; !parser.is_done();) {
    deadline.check("waiting for Firecracker");
    if (!wait_for(socket.get(), POLLIN, deadline)) continue;
    std::array<char, 4096> buffer;
    const size_t count = read_some(socket.get(), buffer);
    if (count == 0) throw Error("vmm", "Firecracker closed its API socket");
    total += count;
    if (total > kMaxReply) throw Error("vmm", "Firecracker sent a reply of more than 64KiB");
    unread.append(buffer.data(), count);
    boost::beast::error_code fault;
    unread.erase(0, parser.put(boost::asio::buffer(unread), fault));
    if (fault && fault != http::error::need_more) {
      throw Error("vmm", "Firecracker sent a malformed reply: " + fault.message());
    }
  }
  return parser.release();
}

}  // namespace

Json call_api(const Fd& socket, const ApiCall& call, const Deadline& deadline) {
  send_with_fds(socket.get(), request_for(call), {}, deadline);
  const auto reply = read_reply(socket, deadline);
  try {
    Json body = reply.body().empty() ? Json() : Json::parse(reply.body());
    if (reply.result_int() / 100 == 2) return body;
    throw Error("vmm", fmt::format("Firecracker refused {} {}: {}", call.method, call.path,
                                   printable(body["fault_message"].as_string())));
  } catch (const Error& error) {
    if (error.code() != "bad_json") throw;
    throw Error("vmm", fmt::format("Firecracker sent a malformed reply, with the status {}", reply.result_int()));
  }
}

}  // namespace space::agent::firecracker
