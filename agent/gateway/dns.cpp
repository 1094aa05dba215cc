#include "agent/gateway/dns.hpp"

#include <ares.h>
#include <arpa/nameser.h>

#include "agent/gateway/verdict.hpp"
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
constexpr uint16_t kHttpsPort = 443;
constexpr uint16_t kLargestDatagram = 1232;
constexpr size_t kOptionsRecordBytes = 11;
constexpr uint16_t kBadVersion = 0x0100;  // as the upper bits of the code stand in the record of options
// RFC 8914.
constexpr uint16_t kExtendedError = 15;
constexpr uint16_t kBlocked = 15;
constexpr size_t kMaxReason = 200;  // so that any reply fits in 512 bytes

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
  // c-ares 1.18 leaves out a label that is one zero byte.
  if (question.bytes.find('\0') != static_cast<size_t>(length) - 1) question.name.clear();
  question.wants_ipv4 = question.bytes.ends_with(words({ns_t_a, ns_c_in}));
  return question;
}

// The version of EDNS, if a record of options follows the question.
std::optional<uint8_t> edns_version(std::string_view query, const Question& question) {
  const std::string_view rest = query.substr(NS_HFIXEDSZ + question.bytes.size());
  if (word_at(query, 6) != 0 || word_at(query, 8) != 0 || word_at(query, 10) == 0) return std::nullopt;
  if (rest.size() < kOptionsRecordBytes || rest[0] != 0 || word_at(rest, 1) != ns_t_opt) return std::nullopt;
  return static_cast<uint8_t>(rest[6]);
}

std::string options_record(uint8_t version, const policy::Event& event) {
  std::string options;
  if (event.outcome != policy::Outcome::kAllowed) {
    const std::string reason = event.reason.substr(0, kMaxReason);
    options = words({kExtendedError, static_cast<unsigned>(2 + reason.size()), kBlocked}) + reason;
  }
  const unsigned code = version == 0 ? 0 : kBadVersion;
  return '\0' + words({ns_t_opt, kLargestDatagram, code, 0, static_cast<unsigned>(options.size())}) + options;
}

// Names get different addresses, or browsers would share a connection among them.
std::string address_record(const policy::IpAddress& address) {
  std::string record = words({kQuestionsName, ns_t_a, ns_c_in, 0, kSecondsToLive, NS_INADDRSZ});
  return record.append(address.bytes().begin(), address.bytes().end());
}

policy::Event decide_name(std::string_view name, std::span<const policy::Policy> policies) {
  policy::Event event{.protocol = "dns", .host = policy::canonical_host(name).value_or("")};
  if (event.host.empty()) {
    event.outcome = policy::Outcome::kMalformed;
    event.reason = "the query holds no host name";
  } else if (policy::allows_host(policies, event.host)) {
    event.reason = "allowed";
  } else {
    // It is allowed on no port, so this only finds the rule to name.
    describe_decision(policy::decide(policies, event.host, kHttpsPort), policies, event);
  }
  return event;
}

}  // namespace

std::optional<DnsAnswer> answer_dns(std::string_view query, std::span<const policy::Policy> policies,
                                    StandIns& stand_ins) {
  if (query.size() < NS_HFIXEDSZ || query.size() > kMaxDnsQuery) return std::nullopt;
  const uint16_t flags = word_at(query, 2);
  if ((flags & kIsReply) != 0) return std::nullopt;
  const auto header = [&](unsigned code, bool question, bool answer, bool options) {
    const unsigned echoed = flags & (kOpcode | kRecursionDesired);
    return words({word_at(query, 0), kIsReply | kAuthoritative | kRecursionAvailable | echoed | code,
                  question ? 1U : 0U, answer ? 1U : 0U, 0, options ? 1U : 0U});
  };
  const auto question = (flags & kOpcode) == 0 ? read_question(query) : std::nullopt;
  DnsAnswer answer{.event = decide_name(question ? question->name : "", policies)};
  if (!question) {
    answer.reply = header((flags & kOpcode) != 0 ? ns_r_notimpl : ns_r_formerr, false, false, false);
    return answer;
  }

  const auto edns = edns_version(query, *question);
  const bool understood = edns.value_or(0) == 0;
  const bool allowed = answer.event.outcome == policy::Outcome::kAllowed;
  const bool has_record = understood && allowed && question->wants_ipv4;
  answer.reply = header(understood && !allowed ? ns_r_nxdomain : ns_r_noerror, true, has_record, edns.has_value());
  answer.reply += question->bytes;
  if (has_record) answer.reply += address_record(stand_ins.address_of(answer.event.host));
  if (edns) answer.reply += options_record(*edns, answer.event);
  return answer;
}

}  // namespace space::gateway
