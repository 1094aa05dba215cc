#include <memory>

#include "cli/command.hpp"
#include "cli/fleet/secret_guard.hpp"
#include "cli/fleet/variable_options.hpp"
#include "cli/installation/operator.hpp"
#include "cli/terminal.hpp"
#include "planner/manifest/load.hpp"
#include "planner/report/explanation.hpp"
#include "providers/registry.hpp"
#include "server/client/remote_fleet.hpp"

namespace space::cli {
namespace {

struct Options {
  std::string address;
  std::string url;
  std::string path = ".";
  std::string method = "GET";
  std::string format = "text";
  planner::LoadOptions load{.fingerprints = planner::Fingerprints()};  // no rule depends on a secret
};

policy::Policy operator_policy(const std::string& fleet) {
  const auto server = server::Client::from_settings();
  return server ? server::RemoteFleet(*server, fleet).footing().operator_policy : operator_at_hand().terms.policy;
}

int explain(const Options& options) {
  const auto url = policy::Url::parse_as_sent(options.url);
  const std::string method = policy::parse_method(options.method);
  const planner::Manifest manifest = planner::load_manifest(options.path, providers::builtin_kinds(), options.load);
  const planner::Explanation explanation =
      planner::explain_request(manifest, options.address, method, url, operator_policy(manifest.fleet));
  print(options.format == "json" ? planner::explanation_json(explanation).dump_indented() + '\n'
                                 : planner::explanation_text(explanation));
  return 0;
}

}  // namespace

void add_explain(Command& root) {
  const auto options = std::make_shared<Options>();
  Command command = root.subcommand("explain", "Say whether the manifest lets a request pass, and by which rule");
  command.required("ADDR", options->address, "A sandbox, a pool, or a template for its build")
      .required("URL", options->url, "What it asks for: http://, https://, or tcp://HOST:PORT")
      .option("PATH", options->path, "The fleet's folder or file")
      .option("--method", options->method, "The request's method")
      .choice("--format", options->format, {"text", "json"}, "The form of the output");
  declare_variable_options(command, options->load);
  command.action([options] { return explain(*options); });
}

}  // namespace space::cli
