#include <memory>

#include "cli/command.hpp"
#include "cli/fleet/control_plane.hpp"
#include "cli/fleet/secret_guard.hpp"
#include "cli/fleet/variable_options.hpp"
#include "cli/terminal.hpp"
#include "planner/report/drawing.hpp"

namespace space::cli {
namespace {

struct GraphOptions {
  std::string path = ".";
  std::string format = "dot";
  planner::LoadOptions load{.fingerprints = planner::Fingerprints()};  // no edge depends on a secret
};

}  // namespace

void add_graph(Command& root) {
  const auto options = std::make_shared<GraphOptions>();
  Command command = root.subcommand("graph", "Print what uses what in the manifest");
  declare_variable_options(command, options->load);
  command.option("PATH", options->path, "The fleet's folder or file")
      .choice("--format", options->format, {"dot", "mermaid"}, "The form of the output")
      .action([options] {
        const planner::Manifest manifest = read_manifest(options->path, options->load);
        print(options->format == "dot" ? planner::draw_dot(manifest) : planner::draw_mermaid(manifest));
        return 0;
      });
}

}  // namespace space::cli
