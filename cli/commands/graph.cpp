#include <memory>

#include "cli/command.hpp"
#include "cli/fleet/control_plane.hpp"
#include "cli/terminal.hpp"
#include "planner/report/drawing.hpp"

namespace space::cli {
namespace {

struct GraphOptions {
  std::string path = ".";
  std::string format = "dot";
};

}  // namespace

void add_graph(Command& root) {
  const auto options = std::make_shared<GraphOptions>();
  root.subcommand("graph", "Print what uses what in the manifest")
      .option("PATH", options->path, "The fleet's folder or file")
      .choice("--format", options->format, {"dot", "mermaid"}, "The form of the output")
      .action([options] {
        const planner::Manifest manifest = read_manifest(options->path);
        print(options->format == "dot" ? planner::draw_dot(manifest) : planner::draw_mermaid(manifest));
        return 0;
      });
}

}  // namespace space::cli
