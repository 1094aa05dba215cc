#include <fmt/core.h>

#include <algorithm>

#include "planner/report/drift_report.hpp"
#include "planner/report/markdown.hpp"
#include "planner/report/plan_report.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

// Each type has its own share, so that none crowds out another. Together they leave a pipeline room for a line or two.
constexpr size_t kSectionBytes = 15'000;
constexpr size_t kRecoveriesBytes = 3'000;
constexpr size_t kLongestPhrase = 200;
constexpr size_t kLongestDetail = 1'000;
constexpr size_t kMostInstancesListed = 5;

std::string code(std::string_view text) { return markdown_code(clipped(text, kLongestPhrase)); }

// What the instances of a group do not share.
std::string particulars_of(const FindingGroup& group) {
  if (group.findings.size() == 1) return clipped(group.first().detail, kLongestDetail);
  const size_t listed = std::min(group.findings.size(), kMostInstancesListed);
  std::string text;
  for (const Finding* finding : std::span(group.findings).first(listed)) {
    text += one_line(clipped(finding->name() + ' ' + finding->id, kLongestPhrase)) + '\n';
    text += indented(clipped(finding->detail, kLongestDetail / kMostInstancesListed), "    ");
  }
  if (listed < group.findings.size()) text += fmt::format("and {} more\n", group.findings.size() - listed);
  return text;
}

std::string entry_of(const FindingGroup& group) {
  const Finding& finding = group.first();
  std::string note = code(finding.code);
  if (group.findings.size() > 1) {
    note += fmt::format(", {} alike", group.findings.size());
  } else if (finding.code == "stray") {
    note += fmt::format(", {} on node {}", code(finding.id), code(finding.node));
  }
  std::string text = fmt::format("**{}** {} ({})\n", name_of(finding.severity), code(group.name), note);
  text += fmt::format("- {}expected {}, observed {}\n- fix: {}\n\n",
                      finding.address.empty() ? "" : code(finding.subject) + ": ", code(finding.expected),
                      code(finding.observed), markdown_text(finding.fix));
  if (const std::string particulars = particulars_of(group); !trim(particulars).empty()) {
    text +=
        fmt::format("<details><summary>Details</summary>\n\n{}\n</details>\n\n", markdown_block(particulars, "text"));
  }
  return text;
}

std::string section_of(DriftType type, const std::vector<FindingGroup>& groups) {
  std::string text;
  size_t all = 0;
  size_t left_out = 0;
  for (const FindingGroup& group : groups) {
    if (group.first().type != type) continue;
    all += group.findings.size();
    const std::string entry = left_out == 0 ? entry_of(group) : "";
    if (entry.empty() || text.size() + entry.size() > kSectionBytes) {
      left_out += group.findings.size();
    } else {
      text += entry;
    }
  }
  if (left_out > 0) text += fmt::format("And {} more, which `--format json` lists.\n\n", left_out);
  return all == 0 ? "" : fmt::format("#### {} ({})\n\n{}", heading_of(type), all, text);
}

std::string recoveries_section(const std::vector<Recovered>& recoveries) {
  std::string text;
  size_t listed = 0;
  for (const Recovered& recovery : recoveries) {
    const std::string entry = fmt::format("- {} ({}) at {}, from {}: {}\n", code(recovery.address), code(recovery.id),
                                          recovery.time, code(recovery.from), code(recovery.cause));
    if (text.size() + entry.size() > kRecoveriesBytes) break;
    text += entry;
    ++listed;
  }
  if (listed < recoveries.size())
    text += fmt::format("\nAnd {} more, which `--format json` lists.\n", recoveries.size() - listed);
  return recoveries.empty() ? "" : fmt::format("#### {} ({})\n\n{}\n", kRecoveriesHeading, recoveries.size(), text);
}

}  // namespace

std::string drift_markdown(const DriftReport& report) {
  const auto sentence = [](const std::string& text) { return markdown_text(clipped(text, kLongestPhrase)); };
  std::string text = fmt::format("### {}\n\n{}\n\n", sentence(verdict_text(report)),
                                 sentence(heading_text(*report.state, report.installation)));
  const std::vector<FindingGroup> groups = group_findings(*report.drift);
  for (const DriftType type : kDriftTypes) text += section_of(type, groups);
  text += recoveries_section(report.drift->recoveries);
  text.pop_back();
  return text;
}

}  // namespace space::planner
