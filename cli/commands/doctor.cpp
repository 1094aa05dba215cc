#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "cli/command.hpp"
#include "cli/stack/machine_checks.hpp"
#include "cli/terminal.hpp"
#include "support/base/text.hpp"

namespace space::cli {
namespace {

std::string describe(const std::vector<MachineCheck>& checks, size_t missing) {
  std::vector<std::vector<std::string>> rows = {{"CHECK", "STATUS", "DETAIL"}};
  for (const MachineCheck& check : checks) {
    rows.push_back({check.name, std::string(name_of(check.status)), printable(check.detail)});
    if (!check.remedy.empty()) rows.push_back({"", "", "help: " + check.remedy});
  }
  if (missing == 0) return table(rows) + "\nThis machine has what space needs.\n";
  return fmt::format("{}\n{} missing.\n", table(rows), counted(missing, "thing is", "things are"));
}

int doctor(const std::string& format) {
  const std::vector<MachineCheck> checks = check_machine();
  const size_t missing = std::ranges::count(checks, Finding::kMissing, &MachineCheck::status);
  if (format == "json") {
    print(Json::object({{"ok", missing == 0}, {"checks", to_json(checks)}}).dump_indented() + "\n");
  } else {
    print(describe(checks, missing));
  }
  return missing == 0 ? 0 : 1;
}

}  // namespace

void add_doctor(Command& root) {
  const auto format = std::make_shared<std::string>("text");
  root.subcommand("doctor", "Say what this machine lacks, and how to get it")
      .choice("--format", *format, {"text", "json"}, "How to print the result")
      .action([format] { return doctor(*format); });
}

}  // namespace space::cli
