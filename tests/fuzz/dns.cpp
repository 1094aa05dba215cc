#include "agent/gateway/dns.hpp"

#include <string>
#include <vector>

#include "support/base/text.hpp"
#include "tests/fuzz/fuzz.hpp"

// An input is a query.
namespace space::fuzz {
namespace {

constexpr size_t kHeader = 12;

// The first question's labels as they were sent, each with a "/" after it. Empty if it is not written out in full.
std::string labels_of(std::string_view query) {
  std::string labels;
  query.remove_prefix(kHeader);
  for (uint8_t length = take_byte(query); length > 0; length = take_byte(query)) {
    if (length > 63) return "";
    labels += to_lower(take_piece(query, length)) + "/";
  }
  return labels;
}

}  // namespace

void check(std::string_view input) {
  using policy::HostPattern;
  static const std::vector<policy::Policy> policies{
      {"egress.web", {{HostPattern::parse("*.good.test")}}, {{HostPattern::parse("ads.good.test")}}}};
  gateway::StandIns stand_ins;
  stand_ins.set_policies(policies);
  const auto answer = gateway::answer_dns(input, policies, stand_ins);
  if (!answer) return;
  const std::string& reply = answer->reply;
  PROPERTY(reply.size() >= kHeader && reply.size() <= 512 && reply.starts_with(input.substr(0, 2)));
  // Or two gateways could be made to answer each other for ever.
  PROPERTY(!gateway::answer_dns(reply, policies, stand_ins));

  const bool allowed = answer->event.outcome == policy::Outcome::kAllowed;
  const bool has_record = reply[7] != 0;
  PROPERTY(allowed || !has_record);
  if (!allowed) return;
  std::string labels = answer->event.host + ".";
  PROPERTY(labels.ends_with(".good.test.") && labels != "ads.good.test.");
  std::ranges::replace(labels, '.', '/');
  PROPERTY(labels_of(input).empty() || labels_of(input) == labels);
  PROPERTY(!has_record || has(reply, {"\0\4\xc6\x13", 4}));
}

}  // namespace space::fuzz
