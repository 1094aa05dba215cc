#include <fmt/core.h>

#include <future>

#include "support/base/text.hpp"
#include "tests/e2e/matrix/sites.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/memory.hpp"

namespace space::test {
namespace {

// A sandbox's 64 MiB of buffers, and room for its TLS sessions and the gateway's certificates.
constexpr Bytes kMostGrowth = Bytes::mib(128);
constexpr const char* kPastBudget = "its connections hold more than 64 MiB";

size_t descriptors(const Process& process) { return list_folder(fmt::format("/proc/{}/fd", process.pid())).size(); }

TEST_CASE("slow: a guest that floods, stalls or sends garbage harms no other, and the gateway stays small") {
  Node node;
  const Sites sites(node.world);
  const StandIn hostile("vm-hostile");
  const StandIn modest("vm-modest");
  policy::Rule with_token = rule("*.wild.test", {443});
  with_token.credential = "credential.token";
  policy::Rule login = rule("good.test", {443});
  login.paths = paths({"/session"});
  login.credential = "credential.password";
  login.as = policy::CredentialForm::kForm;
  node.networks->enforce(hostile.with(allowing({rule("good.test"), login, rule("*.silent.test")}),
                                      {grant("credential.password", "the-password")}));
  node.networks->enforce(modest.with(allowing({with_token}), {grant("credential.token", kSecret)}));
  const Process gateway = node.gateway().value();
  const size_t idle_descriptors = descriptors(gateway);

  // Each needs a lookup, a new certificate, a connection, a credential and a line in the audit log.
  int visits = 0;
  const auto visit = [&] {
    CHECK(modest.curl(fmt::format("https://visit{}.wild.test/echo", ++visits)) ==
          "Bearer " + std::string(std::string_view(kSecret).size(), '*'));
  };
  visit();
  const MemoryWatch memory(gateway.pid());

  // Each flood with what the gateway's log says of it, if it has cause to say anything.
  for (const auto& [name, trace] :
       std::vector<std::pair<std::string, std::string>>{{"connections", "512 connections are open"},
                                                        {"resets", "too many HTTP/2 streams were reset"},
                                                        {"fresh_names", " tls name"},
                                                        {"garbage", "neither HTTP/1 nor TLS"},
                                                        {"stalled_heads", ""},
                                                        {"stalled_hellos", kPastBudget},
                                                        {"stalled_lookups", kPastBudget},
                                                        {"stalled_forms", kPastBudget},
                                                        {"unread_trailers", kPastBudget},
                                                        {"unread_replies", ""},
                                                        {"queries", "came too fast to log"}}) {
    INFO(name);
    const size_t logged = node.gateway_log().size();
    const fs::path flag = node.world.folder() / name;
    auto flood = std::async(std::launch::async, [&, arguments = fmt::format("flood.py {} {}", name, flag.string())] {
      return hostile.shell(script(arguments));
    });
    // The flood makes the file at its height, and keeps on until the file is gone.
    while (!fs::exists(flag) && flood.wait_for(200ms) != std::future_status::ready) visit();
    wait_until("the log to say: " + trace,
               [&, words = trace] { return node.gateway_log().find(words, logged) != std::string::npos; });
    visit();
    fs::remove(flag);
    CHECK(flood.get() == "finished\n");
    wait_until("the flood's connections to close", [&] { return descriptors(gateway) <= idle_descriptors + 4; });
    memory.check_growth_below(kMostGrowth);
  }
  CHECK(gateway.alive());
  CHECK_THAT(hostile.curl("http://good.test/"), contains("served"));
}

}  // namespace
}  // namespace space::test
