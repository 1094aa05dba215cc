#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "planner/manifest/json_schema.hpp"
#include "providers/registry.hpp"

namespace space::cli {

void add_schema(Command& root) {
  root.subcommand("schema", "Print the JSON Schema of a manifest, for editors").action([] {
    print(planner::manifest_json_schema(providers::builtin_kinds()).dump_indented() + "\n");
    return 0;
  });
}

}  // namespace space::cli
