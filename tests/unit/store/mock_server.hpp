#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/base/guarded.hpp"
#include "support/http/server.hpp"

namespace space::test {

// A server on loopback that gives the replies it was told to, in order, and notes each request.
class MockServer {
 public:
  struct Reply {
    int status = 200;
    std::string body;
    std::map<std::string, std::string> headers;  // a final "$target" stands for the request's
  };
  struct Request {
    std::string line;                            // such as "GET /a?b=c"
    std::map<std::string, std::string> headers;  // names in lower case
    std::string body;
  };

  MockServer();
  explicit MockServer(const std::optional<http::Tls>& tls);

  std::string url() const { return scheme_ + "://127.0.0.1:" + std::to_string(server_.port()); }
  // It forgets the requests so far. Once these are used up, the last is given again.
  void will_reply(std::deque<Reply> replies);
  std::vector<Request> requests() const { return script_.lock()->requests; }
  std::vector<std::string> lines() const;

 private:
  struct Script {
    std::deque<Reply> replies{Reply{.status = 500}};
    std::vector<Request> requests;
  };

  void serve(http::Exchange& exchange);

  std::string scheme_;
  Guarded<Script> script_;
  http::Server server_;
};

}  // namespace space::test
