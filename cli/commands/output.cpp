#include <fmt/core.h>

#include <memory>

#include "cli/command.hpp"
#include "cli/fleet/control_plane.hpp"
#include "cli/fleet/variable_options.hpp"
#include "cli/terminal.hpp"
#include "planner/run/views.hpp"
#include "server/client/remote_fleet.hpp"
#include "support/base/suggest.hpp"
#include "support/base/text.hpp"

namespace space::cli {
namespace {

using Outputs = std::map<std::string, planner::Output>;

struct OutputOptions {
  std::optional<std::string> name;
  std::string format = "text";
  bool raw = false;
  bool show_sensitive = false;
  planner::LoadOptions load;
};

Outputs recorded_outputs(const std::string& fleet, bool with_sensitive) {
  if (const auto server = server::Client::from_settings())
    return server::RemoteFleet(*server, fleet).outputs(!with_sensitive);
  return ControlPlane(Need::kObserve).database().read(fleet).outputs;
}

Outputs only(const std::string& name, const std::string& fleet, const Outputs& outputs) {
  if (const auto found = outputs.find(name); found != outputs.end()) return {*found};
  NearestSpelling nearest(name);
  for (const auto& [known, output] : outputs) nearest.consider(known);
  throw Error("not_found", fmt::format("fleet {} has no output {}", fleet, planner::one_line(name)),
              nearest.best() ? fmt::format("did you mean {}?", *nearest.best())
                             : "outputs are recorded by an apply that runs to its end");
}

// State has only a fingerprint of each value. So the caller brings the values, and they must be those that were
// applied.
void reveal(Outputs& outputs, const std::string& fleet, const planner::LoadOptions& load) {
  std::map<std::string, std::string> fingerprints;
  for (const auto& [name, output] : outputs) providers::collect_fingerprints(output.value, fingerprints);
  std::vector<std::string> variables;
  variables.reserve(fingerprints.size());
  for (const auto& [variable, fingerprint] : fingerprints) variables.push_back(variable);
  const providers::SensitiveValues values = planner::given_values(variables, load);
  for (const auto& [variable, fingerprint] : fingerprints) {
    const auto value = values.find(variable);
    if (value == values.end() || providers::fingerprint_of(fleet, variable, value->second) == fingerprint) continue;
    throw Error("wrong_variable", fmt::format("the value of {} is not the one that was applied", variable),
                "give that one, or apply this one first");
  }
  for (auto& [name, output] : outputs) output.value = providers::revealed(std::move(output.value), values);
}

std::string text_of(const Json& value) { return value.is_string() ? value.as_string() : value.dump(); }

std::string raw_text(const std::string& name, const planner::Output& output, bool is_revealed) {
  if (output.sensitive && !is_revealed) {
    throw Error("sensitive_output", fmt::format("the output {} is sensitive", name), "add --show-sensitive");
  }
  if (output.value.is_array() || output.value.is_object() || output.value.is_null()) {
    throw Error("usage", fmt::format("--raw prints text, a number or a boolean, and {} is none of these", name),
                "use --format json");
  }
  return text_of(output.value);
}

int show_outputs(const OutputOptions& options) {
  if (options.raw && (!options.name || options.format != "text")) {
    throw Error("usage", "--raw takes the name of one output, and no --format", "write `space output NAME --raw`");
  }
  const std::string fleet = planner::load_fleet_name(".");
  Outputs outputs = recorded_outputs(fleet, options.show_sensitive);
  if (options.name) outputs = only(*options.name, fleet, outputs);
  if (options.show_sensitive) {
    reveal(outputs, fleet, options.load);
  } else {
    outputs = planner::masked(std::move(outputs));
  }

  if (options.raw) {
    print(raw_text(*options.name, outputs.at(*options.name), options.show_sensitive));
  } else if (options.format == "json") {
    print_json(options.name ? outputs.at(*options.name).value : to_json(outputs));
  } else if (options.name) {
    print(printable(text_of(outputs.at(*options.name).value)) + '\n');
  } else if (outputs.empty()) {
    tell(fmt::format("Fleet {} has no outputs yet.", fleet));
  } else {
    for (const auto& [name, output] : outputs) {
      const bool is_hidden = output.sensitive && !options.show_sensitive;
      print(fmt::format("{} = {}\n", name, printable(is_hidden ? text_of(output.value) : output.value.dump())));
    }
  }
  return 0;
}

}  // namespace

void add_output(Command& root) {
  const auto options = std::make_shared<OutputOptions>();
  Command output = root.subcommand("output", "Show the outputs of the last apply");
  output.option("NAME", options->name, "Only this one")
      .choice("--format", options->format, {"text", "json"}, "The form of the output")
      .flag("--raw", options->raw, "Print one value as it is, with no line break")
      .flag("--show-sensitive", options->show_sensitive, "Show sensitive values; their variables must be given");
  declare_variable_options(output, options->load);
  output.action([options] { return show_outputs(*options); });
}

}  // namespace space::cli
