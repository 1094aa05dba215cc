#pragma once

#include <string>

#include "tests/e2e/harness/api.hpp"
#include "tests/e2e/history/fixtures.hpp"

namespace space::test {

// A machine that has a server's address and a token. It must never start a stack of its own.
class Runner : public Home {
 public:
  Runner(const Home& host, const Arguments& token_flags);
  ~Runner() { CHECK_FALSE(fs::exists(path())); }

  const Api& api() const { return api_; }

 private:
  Api api_;
};

// Every row of every table.
std::string dump_of_database(const Home& host);

// A request that applies the runner's manifest at once, as the program would send it.
Json apply_request(const Runner& runner);
// Changes one key of one resource's attributes in it.
void edit_resource(Json& request, const std::string& address, std::string_view key, const Json& value);
ApiReply send_run(const Api& api, const std::string& target, const Json& request);
// Of a run that the server took.
Json last_event(const ApiReply& reply);

}  // namespace space::test
