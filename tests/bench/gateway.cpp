#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <ctime>

#include "agent/network/gateway_process.hpp"
#include "agent/network/listeners.hpp"
#include "agent/network/namespace.hpp"
#include "agent/network/networks.hpp"
#include "agent/network/rules.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/text.hpp"
#include "support/base/undo.hpp"
#include "support/crypto/certificates.hpp"
#include "tests/bench/frame/figures.hpp"
#include "tests/kit/paths.hpp"

// The client, both proxies and the server share one network namespace, so the two paths differ only in the proxy.
namespace space::bench {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr double kTarget = 0.8;
constexpr size_t kRounds = 3;
constexpr int kIdleSandboxes = 200;
constexpr int kLargeMebibytes = 16;
constexpr uint16_t kServerPort = 9443;
constexpr uint16_t kNginxPort = 8443;

constexpr std::string_view kNginx = R"(
daemon off;
master_process off;
pid {folder}/{name}.pid;
error_log stderr notice;
events {{}}
http {{
  access_log off;
  keepalive_requests 10000000;
  ssl_protocols TLSv1.3;
  ssl_certificate {folder}/site.pem;
  ssl_certificate_key {folder}/site.pem;
  upstream site {{ server 127.0.0.1:{server_port}; keepalive 64; keepalive_requests 10000000; }}
  server {{ listen 127.0.0.1:{port} ssl http2; {body} }}
}}
)";

constexpr std::string_view kProxying = R"(
  location / {
    proxy_pass https://site;
    proxy_http_version 1.1;
    proxy_set_header Connection "";
    proxy_set_header Host $host;
    proxy_buffering off;
    proxy_buffer_size 128k;
    proxy_buffers 4 128k;
    proxy_ssl_protocols TLSv1.3;
    proxy_ssl_server_name on;
    proxy_ssl_name site.test;
    proxy_ssl_verify on;
    proxy_ssl_trusted_certificate authority.pem;
  })";

struct Load {
  std::string name;
  std::string path;
  int requests = 0;
  std::vector<std::string> flags;  // of h2load
  bool is_bulk = false;
};

struct Cost {
  Seconds wall;
  Seconds processor;  // the proxy's own
};

Process start_nginx(const fs::path& folder, const std::string& name, uint16_t port, std::string_view body) {
  const fs::path settings = folder / (name + ".conf");
  const fs::path log = folder / (name + ".log");
  write_file(settings,
             fmt::format(kNginx, fmt::arg("folder", folder.string()), fmt::arg("name", name),
                         fmt::arg("server_port", kServerPort), fmt::arg("port", port), fmt::arg("body", body)));
  const Fd output = Fd::open(log, O_WRONLY | O_CREAT);
  Process nginx =
      Process::spawn({.argv = {"nginx", "-e", "stderr", "-c", settings}, .err = output.get(), .before_exec = [] {
                        return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0;
                      }});
  const Deadline deadline(60s);
  while (read_file(log).find("getrlimit") == std::string::npos) {
    if (!nginx.alive() || !deadline.pause(20ms)) throw Error("bench", "nginx did not start: " + read_file(log));
  }
  return nginx;
}

Seconds processor_time(pid_t pid) {
  clockid_t clock = 0;
  timespec spent{};
  if (const int error = clock_getcpuclockid(pid, &clock)) throw_errno("read a proxy's CPU time", error);
  check_errno(clock_gettime(clock, &spent), "read a proxy's CPU time");
  return std::chrono::seconds(spent.tv_sec) + std::chrono::nanoseconds(spent.tv_nsec);
}

Cost send(const Load& load, uint16_t port, pid_t proxy) {
  Spawn client{.argv = {"h2load", "-n", std::to_string(load.requests), fmt::format("--connect-to=127.0.0.1:{}", port),
                        "--tls13-ciphers=TLS_AES_256_GCM_SHA384",
                        fmt::format("https://site.test:{}{}", port, load.path)}};
  client.argv.insert(client.argv.end(), load.flags.begin(), load.flags.end());
  const Seconds spent_before = processor_time(proxy);
  const auto start = std::chrono::steady_clock::now();
  const std::string report = run_checked(client, 600s);
  const Cost cost{std::chrono::steady_clock::now() - start, processor_time(proxy) - spent_before};
  if (report.find(fmt::format(" {} succeeded", load.requests)) == std::string::npos) {
    throw Error("bench", "not every request was served: " + report);
  }
  return cost;
}

Seconds median(std::vector<Cost> costs, Seconds Cost::* part) {
  std::ranges::sort(costs, {}, part);
  return costs[costs.size() / 2].*part;
}

void compare(Figures& figures, const Load& load, pid_t gateway, pid_t nginx) {
  std::vector<Cost> ours;
  std::vector<Cost> theirs;
  while (ours.size() < kRounds) {
    ours.push_back(send(load, agent::kStreamPort, gateway));
    theirs.push_back(send(load, kNginxPort, nginx));
  }
  const double amount = load.requests * (load.is_bulk ? kLargeMebibytes : 1);
  const auto add = [&](const std::string& figure, Seconds Cost::* part) {
    const double ratio = median(theirs, part) / median(ours, part);
    figures.add(
        figure,
        fmt::format("{:.0f} % of nginx ({:.0f} and {:.0f} {})", 100 * ratio, amount / median(ours, part).count(),
                    amount / median(theirs, part).count(), load.is_bulk ? "MiB/s" : "requests/s"),
        fmt::format("{:.0f} % at least", 100 * kTarget), ratio >= kTarget);
  };
  add(load.name, &Cost::wall);
  // Unlike the wall's time, this holds on a busy machine, and where the client and the server take the other cores.
  add("  by the proxy's own CPU time", &Cost::processor);
}

void serve(agent::GatewayProcess& gateway, const std::string& id, int netns, const wire::Terms& terms) {
  const auto listeners = agent::Listeners::open(netns);
  gateway.call({.operation = gateway::Operation::kServe, .id = id, .terms = terms},
               std::array{listeners.streams.get(), listeners.dns.get()});
}

void add_idle_memory(Figures& figures, agent::GatewayProcess& gateway, pid_t pid, const wire::Terms& terms) {
  const auto resident_kibibytes = [&] {
    const std::string status = read_file(fmt::format("/proc/{}/status", pid));
    return std::stod(status.substr(status.find("VmRSS:") + 6));
  };
  const double before = resident_kibibytes();
  for (int index = 0; index < kIdleSandboxes; ++index) {
    serve(gateway, fmt::format("idle-{}", index), agent::inside_new_namespace([] {}).get(), terms);
  }
  const double each = (resident_kibibytes() - before) / kIdleSandboxes;
  figures.add("the gateway's memory for each idle sandbox", fmt::format("{:.1f} KiB", each), "under 1 MB",
              each * 1024 < 1e6);
}

void measure(Figures& figures, const fs::path& folder) {
  run_checked({.argv = {"ip", "link", "set", "lo", "up"}}, 60s);
  const auto authority = crypto::make_authority("bench", std::chrono::hours(24));
  const auto site = crypto::issue_certificate(authority, {.name = "site.test", .hosts = {"site.test"}});
  write_file(folder / "authority.pem", authority.certificate);
  write_file(folder / "site.pem", site.certificate + site.key);
  write_file(folder / "large", random_bytes(kLargeMebibytes << 20));
  const std::string serving =
      fmt::format("root {}; location = /small {{ return 200 {}; }}", folder.string(), std::string(1024, 'x'));
  Process server = start_nginx(folder, "server", kServerPort, serving);
  Process nginx = start_nginx(folder, "proxy", kNginxPort, kProxying);

  const agent::GatewayLaunch launch{.folder = folder, .program = test::build_folder() / "space"};
  agent::GatewayProcess gateway(launch, "bench");
  const Undo end_all([&] {
    gateway.stop();
    nginx.kill();
    server.kill();
  });
  gateway.restart();
  const auto pid = from_json<pid_t>(Json::parse(read_file(folder / "bench/gateway.json"))["process"]["pid"]);
  gateway.call({.operation = gateway::Operation::kConfigure,
                .settings = wire::Settings{.certificate = authority.certificate, .key = {Secret(authority.key)}}});
  const policy::Rule rule{.host = policy::HostPattern::parse("site.test"),
                          .ports = {agent::kStreamPort},
                          .upstream = fmt::format("127.0.0.1:{}", kServerPort),
                          .methods = {"GET"},
                          .paths = {policy::PathPattern::parse("/large"), policy::PathPattern::parse("/small")},
                          .ca = authority.certificate};
  const wire::Terms terms{.address = "sandbox.bench", .policies = {{"egress.bench", {rule}}}};
  serve(gateway, "busy", Fd::open("/proc/thread-self/ns/net", O_RDONLY).get(), terms);
  // Before any traffic, whose freed buffers would hide it.
  add_idle_memory(figures, gateway, pid, terms);

  const std::array<Load, 4> loads{{
      {"request rate, HTTP/1.1, 1 KiB on 32 connections", "/small", 40'000, {"--h1", "-c", "32"}},
      {"throughput, HTTP/1.1, 16 MiB on 4 connections", "/large", 48, {"--h1", "-c", "4"}, true},
      {"request rate, HTTP/2, 1 KiB on 4 times 8 streams", "/small", 40'000, {"-c", "4", "-m", "8"}},
      {"throughput, HTTP/2, 16 MiB on 4 connections", "/large", 48, {"-c", "4"}, true},
  }};
  for (const Load& load : loads) compare(figures, load, pid, nginx.pid());
}

}  // namespace

void bench_gateway(Figures& figures) {
  if (!find_program("nginx") || !find_program("h2load")) {
    figures.add("the gateway beside nginx", "not measured: it needs nginx and h2load on the PATH");
    return;
  }
  const TemporaryFolder folder;
  agent::inside_new_namespace([&] { measure(figures, folder.path()); });
}

}  // namespace space::bench
