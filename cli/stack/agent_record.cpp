#include "cli/stack/agent_record.hpp"

#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::cli {

std::optional<AgentRecord> last_agent(const Home& home) {
  const std::string lines = read_file_if_present(home.agent_records()).value_or("");
  AgentRecord record;
  try {
    const Json line = Json::parse(last_lines(trim(lines), 1));
    record = from_json<AgentRecord>(line);
    if (line["goals_version"].is_null()) record.goals_version = 1;
  } catch (const Error&) {
    // There is none, or a power cut damaged it, and then nothing that it named is left.
    return std::nullopt;
  }
  if (record.format_version > AgentRecord().format_version) {
    throw Error("newer_format", "this home's agent is from a newer release of space", "use that release");
  }
  return record;
}

std::optional<AgentRecord> running_agent(const Home& home) {
  auto record = last_agent(home);
  return record && Process::adopt(record->process) ? record : std::nullopt;
}

}  // namespace space::cli
