#include <memory>

#include "cli/command.hpp"
#include "cli/stack/serving.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"

namespace space::cli {
namespace {

struct ServerArguments {
  std::string listen = "127.0.0.1:7444";
  std::optional<std::string> certificate;
  std::optional<std::string> key;
};

int serve(const ServerArguments& arguments) {
  const auto listen = ListenAddress::parse(arguments.listen, "--listen");
  if (arguments.certificate.has_value() != arguments.key.has_value()) {
    throw Error("usage", "--tls-cert and --tls-key go together", "give both, or neither to use the home's own CA");
  }
  std::optional<http::Tls> tls;
  if (arguments.key) tls = {.certificate = read_file(*arguments.certificate), .key = read_file(*arguments.key)};
  serve_in_foreground(listen, std::move(tls));
  return 0;
}

}  // namespace

void add_server(Command& root) {
  const auto arguments = std::make_shared<ServerArguments>();
  root.subcommand("server", "Serve the HTTP API in the foreground")
      .option("--listen", arguments->listen, "ADDRESS:PORT to listen on; port 0 picks a free one")
      .option("--tls-cert", arguments->certificate, "PEM file of its certificate chain, in place of the home's own")
      .option("--tls-key", arguments->key, "PEM file of that certificate's key")
      .action([arguments] { return serve(*arguments); });
}

}  // namespace space::cli
