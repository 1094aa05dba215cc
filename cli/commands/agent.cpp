#include "agent/api/agent.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <memory>

#include "cli/command.hpp"
#include "cli/stack/agent_record.hpp"
#include "cli/stack/listen.hpp"
#include "cli/stack/settings.hpp"
#include "cli/stack/tls_files.hpp"
#include "cli/terminal.hpp"

namespace space::cli {
namespace {

struct AgentArguments {
  std::string data;
  std::string listen = "127.0.0.1:7443";
  std::string ca;
  std::string certificate;
  std::string key;
};

http::ServerOptions server_options(const AgentArguments& arguments) {
  const auto listen = ListenAddress::parse(arguments.listen, "--listen");
  http::Tls tls = TlsFiles{.ca = arguments.ca, .certificate = arguments.certificate, .key = arguments.key}.read();
  // A server with no CA would let every client in.
  if (tls.ca.empty()) {
    throw Error("bad_certificate", arguments.ca + " is empty", "give --tls-ca the certificate of the clients' CA");
  }
  return {.address = listen.address, .port = listen.port, .tls = std::move(tls)};
}

int serve(const AgentArguments& arguments) {
  agent::AgentOptions options{.data = fs::weakly_canonical(fs::absolute(arguments.data)),
                              .listen = server_options(arguments),
                              .accelerator = accelerator_setting(),
                              .store_size = store_size_setting()};
  options.keep_disks = keep_disks_setting().value_or(options.keep_disks);
  if (geteuid() != 0) throw Error("needs_root", "the agent needs root for disks, networks and VMs", "run it with sudo");
  allow_many_descriptors();
  // What the agent makes must not depend on the shell that started it.
  umask(022);
  const auto announce = [&](uint16_t port) {
    const AgentRecord record{
        .url = fmt::format("https://{}:{}", arguments.listen.substr(0, arguments.listen.rfind(':')), port),
        .process = *identify_process(getpid()),
        .accelerator = options.accelerator};
    print(to_json(record).dump() + "\n");
  };
  agent::run_agent(options, announce, stop_on_signals());
  return 0;
}

}  // namespace

void add_agent(Command& root) {
  const auto arguments = std::make_shared<AgentArguments>();
  root.subcommand("agent", "Run a node's agent in the foreground")
      .required("--data", arguments->data, "The folder for its records and disks")
      .option("--listen", arguments->listen, "ADDRESS:PORT to listen on; port 0 picks a free one")
      .required("--tls-ca", arguments->ca, "PEM file of the CA whose clients it answers")
      .required("--tls-cert", arguments->certificate, "PEM file of its own certificate")
      .required("--tls-key", arguments->key, "PEM file of that certificate's key")
      .action([arguments] { return serve(*arguments); });
}

}  // namespace space::cli
