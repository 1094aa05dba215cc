#include <fmt/core.h>

#include <memory>

#include "agent/wire/authority.hpp"
#include "cli/command.hpp"
#include "cli/fleet/control_plane.hpp"
#include "cli/terminal.hpp"
#include "planner/report/change_entries.hpp"

namespace space::cli {
namespace {

using planner::time_text;

wire::AgentClient agent_for(Need need) {
  const Installation installation = open_installation(need);
  if (!installation.node) throw Error("unreachable", "the node's agent is not running", "`space apply` starts it");
  return wire::AgentClient(*installation.node);
}

void print_authority(const wire::AuthorityReport& authority, const std::string& format) {
  if (format == "pem") {
    print(authority.root);
  } else if (format == "json") {
    print_json(Json::object({{"name", authority.name},
                             {"fingerprint", authority.fingerprint},
                             {"created_at", time_text(authority.created_at)},
                             {"expires_at", time_text(authority.expires_at)},
                             {"intermediate_expires_at", time_text(authority.intermediate_expires_at)},
                             {"earlier_roots", authority.earlier_roots},
                             {"certificate", authority.root}}));
  } else {
    print(table({{"Root", authority.name},
                 {"Fingerprint", authority.fingerprint},
                 {"Created", time_text(authority.created_at)},
                 {"Expires", time_text(authority.expires_at)},
                 {"Intermediate expires", time_text(authority.intermediate_expires_at)},
                 {"Earlier roots", fmt::format("{} still accepted", authority.earlier_roots)}}));
  }
}

}  // namespace

void add_ca(Command& root) {
  const auto format = std::make_shared<std::string>("text");
  Command ca = root.subcommand("ca", "Look at or replace the root certificate that sandboxes trust");
  ca.subcommand("show", "Print the root's fingerprint and dates, or the certificate itself")
      .choice("--format", *format, {"text", "json", "pem"}, "The form of the output")
      .action([format] {
        print_authority(agent_for(Need::kObserve).authority(), *format);
        return 0;
      });
  ca.subcommand("rotate", "Replace the root and the intermediate; running sandboxes go on working")
      .choice("--format", *format, {"text", "json", "pem"}, "The form of the output")
      .action([format] {
        wire::AgentClient agent = agent_for(Need::kChange);
        print_authority(agent.rotate_authority(agent.authority().fingerprint), *format);
        return 0;
      });
}

}  // namespace space::cli
