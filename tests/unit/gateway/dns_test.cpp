#include "agent/gateway/dns.hpp"

#include <fmt/core.h>

#include <random>

#include "tests/kit/catch.hpp"

namespace space::gateway {
namespace {

using namespace std::string_literals;

constexpr char kA = 1;
constexpr char kTxt = 16;
constexpr char kAaaa = 28;
constexpr char kAny = -1;

std::string query(std::initializer_list<std::string> labels, char type = kA) {
  std::string bytes = "\x12\x34\1\0\0\1\0\0\0\0\0\0"s;
  for (const std::string& label : labels) bytes += static_cast<char>(label.size()) + label;
  return bytes + "\0\0"s + type + "\0\1"s;
}

std::optional<DnsAnswer> ask(std::string_view bytes) {
  static const std::vector<policy::Policy> policies{{"egress.web", {{policy::HostPattern::parse("good.test")}}}};
  StandIns stand_ins;
  return answer_dns(bytes, policies, stand_ins);
}

// The reply's code and its number of answers.
std::string outcome(std::string_view bytes) {
  const auto answer = ask(bytes);
  if (!answer) return "silence";
  return fmt::format("code {}, {} answers", answer->reply.at(3) & 15, static_cast<int>(answer->reply.at(7)));
}

TEST_CASE("an allowed name gets a stand-in address, under the question as it was spelt") {
  const std::string asked = query({"GooD", "test"});
  const std::string reply = ask(asked)->reply;
  CHECK(reply.starts_with("\x12\x34\x85\x80\0\1\0\1\0\0\0\0"s + asked.substr(12)));
  CHECK(reply.substr(asked.size(), 14) == "\xc0\x0c\0\1\0\1\0\0\0\5\0\4\xc6\x13"s);
  CHECK(reply.size() == asked.size() + 16);
}

TEST_CASE("other types of an allowed name are empty, and other names do not exist") {
  for (const char type : {kAaaa, kTxt, kAny}) CHECK(outcome(query({"good", "test"}, type)) == "code 0, 0 answers");
  for (const std::string& bytes :
       {query({"other", "test"}), query({"a", "good", "test"}), query({"good.test"}), query({"good", "test\0x"s}),
        query({"good", "test", "\0"s}), query({}), query({"other", "test"}, kTxt)}) {
    CHECK(outcome(bytes) == "code 3, 0 answers");
  }
}

TEST_CASE("a query with EDNS is told why its name is refused") {
  const auto with_edns = [](std::string bytes, char version = 0) {
    return bytes.replace(11, 1, "\1") + "\0\0\x29\x10\0\0"s + version + "\0\0\0\0"s;
  };
  const std::string refused = with_edns(query({"other", "test"}));
  CHECK(outcome(refused) == "code 3, 0 answers");
  CHECK(ask(refused)->reply.at(11) == 1);
  CHECK(ask(refused)->reply.ends_with("\0\0\x29\x04\xd0\0\0\0\0\0\x1f\0\x0f\0\x1b\0\x0fnot allowed by egress.web"s));

  CHECK(outcome(with_edns(query({"good", "test"}))) == "code 0, 1 answers");
  CHECK(ask(with_edns(query({"good", "test"})))->reply.ends_with("\0\0\x29\x04\xd0\0\0\0\0\0\0"s));
  CHECK(ask(with_edns(query({"good", "test"}), 1))->reply.ends_with("\0\1\0\0\x29\x04\xd0\1\0\0\0\0\0"s));
}

TEST_CASE("a malformed query gets an error or silence") {
  const std::string good = query({"good", "test"});
  for (size_t size = 0; size < good.size(); ++size) {
    CHECK(outcome(good.substr(0, size)) == (size < 12 ? "silence" : "code 1, 0 answers"));
  }
  CHECK(outcome(good.substr(0, 12) + "\xc0\x0c\0\1\0\1"s) == "code 1, 0 answers");
  CHECK(outcome(std::string(good).replace(5, 1, "\2")) == "code 1, 0 answers");
  CHECK(outcome(std::string(good).replace(2, 1, 1, 5 << 3)) == "code 4, 0 answers");
  CHECK(outcome(ask(good)->reply) == "silence");
  CHECK(outcome(good + std::string(kMaxDnsQuery, '\0')) == "silence");
}

TEST_CASE("a damaged query never gets more than one record's worth beyond its own size") {
  std::mt19937 random(Catch::rngSeed());
  INFO("seed " << Catch::rngSeed());
  size_t most = 0;
  for (int round = 0; round < 20000; ++round) {
    std::string bytes = query({"good", "test"});
    for (int change = 0; change < 2; ++change) bytes[random() % bytes.size()] = static_cast<char>(random());
    if (const auto answer = ask(bytes)) most = std::max(most, answer->reply.size());
  }
  CHECK(most == query({"good", "test"}).size() + 16);
}

}  // namespace
}  // namespace space::gateway
