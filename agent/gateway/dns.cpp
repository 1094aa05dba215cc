#include "agent/gateway/dns.hpp"

#include <ares.h>
#include <arpa/nameser.h>

#include "support/policy/matcher.hpp"

namespace space::gateway {
namespace {

constexpr uint16_t kIsReply = 0x8000;
constexpr uint16_t kOpcode = 0x7800;
constexpr uint16_t kAuthoritative = 0x0400;
constexpr uint16_t kRecursionDesired = 0x0100;
constexpr uint16_t kRecursionAvailable = 0x0080;
constexpr uint16_t kQuestionsName = 0xc000 | NS_HFIXEDSZ;
constexpr uint16_t kSecondsToLive = 5;
constexpr uint16_t kStandInNetwork = (198 << 8) | 19;  // set aside for tests, so it is no site's

uint16_t word_at(std::string_view bytes, size_t offset) {
  return static_cast<uint16_t>((static_cast<uint8_t>(bytes[offset]) << 8) | static_cast<uint8_t>(bytes[offset + 1]));
}

std::string words(std::initializer_list<unsigned> values) {
  std::string bytes;
  for (const unsigned value : values) bytes += {static_cast<char>(value >> 8), static_cast<char>(value)};
  return bytes;
}

struct Question {
  std::string name;  // with dots and odd bytes inside a label escaped, so that it is then no host name
  std::string_view bytes;
  bool wants_ipv4 = false;
};

std::optional<Question> read_question(std::string_view query) {
  if (word_at(query, 4) != 1 || query.size() == NS_HFIXEDSZ) return std::nullopt;
  const auto* start = reinterpret_cast<const unsigned char*>(query.data());
  char* name = nullptr;
  long length = 0;
  if (ares_expand_name(start + NS_HFIXEDSZ, start, static_cast<int>(query.size()), &name, &length) != ARES_SUCCESS) {
    return std::nullopt;
  }
  Question question{.name = name, .bytes = query.substr(NS_HFIXEDSZ, length + NS_QFIXEDSZ)};
  ares_free_string(name);
  if (length > NS_MAXCDNAME || std::ssize(question.bytes) != length + NS_QFIXEDSZ) return std::nullopt;
  question.wants_ipv4 = question.bytes.ends_with(words({ns_t_a, ns_c_in}));
  return question;
}

// Any address leads to the gateway. Names get different ones, or browsers would share a connection among them.
std::string stand_in_record(const std::string& name) {
  const size_t hash = std::hash<std::string>{}(name);
  const auto host = static_cast<unsigned>((hash & 0xff00) | (1 + ((hash >> 16) % 254)));
  return words({kQuestionsName, ns_t_a, ns_c_in, 0, kSecondsToLive, NS_INADDRSZ, kStandInNetwork, host});
}

}  // namespace

std::optional<DnsAnswer> answer_dns(std::string_view query, std::span<const policy::Policy> policies) {
  if (query.size() < NS_HFIXEDSZ || query.size() > kMaxDnsQuery) return std::nullopt;
  const uint16_t flags = word_at(query, 2);
  if ((flags & kIsReply) != 0) return std::nullopt;
  const auto header = [&](unsigned code, unsigned questions, unsigned answers) {
    const unsigned echoed = flags & (kOpcode | kRecursionDesired);
    return words(
        {word_at(query, 0), kIsReply | kAuthoritative | kRecursionAvailable | echoed | code, questions, answers, 0, 0});
  };
  if ((flags & kOpcode) != 0) return DnsAnswer{.reply = header(ns_r_notimpl, 0, 0)};
  const auto question = read_question(query);
  if (!question) return DnsAnswer{.reply = header(ns_r_formerr, 0, 0)};

  DnsAnswer answer{.name = policy::canonical_host(question->name).value_or("")};
  answer.allowed = !answer.name.empty() && policy::allows_host(policies, answer.name);
  const bool has_record = answer.allowed && question->wants_ipv4;
  answer.reply = header(answer.allowed ? ns_r_noerror : ns_r_nxdomain, 1, has_record ? 1 : 0);
  answer.reply += question->bytes;
  if (has_record) answer.reply += stand_in_record(answer.name);
  return answer;
}

}  // namespace space::gateway
