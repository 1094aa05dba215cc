#include "agent/access/guest_trust.hpp"

#include <array>

#include "agent/wire/exec.hpp"
#include "guest/protocol/trust.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/log.hpp"
#include "support/base/program.hpp"

namespace space::agent {
namespace {

constexpr Duration kAttemptLimit = 60s;
constexpr Duration kRetryInterval = 30s;
constexpr size_t kKeptComplaint = 4096;
constexpr std::array kNodeBundles{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"};

// A build that has updated its system's roots has copied ours into further stores, such as Java's.
constexpr const char* kRefreshStores = R"(
for hook in /etc/ca-certificates/update.d/*; do
  if [ -x "$hook" ]; then echo -/etc/ssl/certs/space-root.pem | "$hook"; fi
done
if command -v update-ca-trust; then update-ca-trust extract; fi)";

void send_file(Guest& guest, const fs::path& source, const std::string& target, uint32_t mode,
               const Deadline& deadline) {
  const std::string content = read_file(source);
  std::string_view rest = content;
  const auto read = [&](std::span<char> buffer) {
    const size_t count = rest.copy(buffer.data(), buffer.size());
    rest.remove_prefix(count);
    return count;
  };
  guest.write_file(target, mode, read, deadline);
}

void install_by_lent_daemon(Guest& guest, const std::string& root, const Deadline& deadline) {
  send_file(guest, shipped_file("space-daemon"), guest::kLentDaemon, 0700, deadline);
  std::string complaint;
  const int code = guest.run(
      {guest::kLentDaemon, std::string(guest::task::kTrust), root}, {.workdir = "/"},
      [&](std::string_view bytes) { complaint += bytes.substr(0, kKeptComplaint - complaint.size()); }, deadline);
  if (code != 0) wire::throw_task_failure(code, complaint);
}

void install(Guest& guest, const Roots& roots, const Deadline& deadline) {
  for (const char* bundle : kNodeBundles) {
    if (!roots.needs_public || !fs::exists(bundle)) continue;
    send_file(guest, bundle, guest::kPublicRootsFile, 0644, deadline);
    break;
  }
  try {
    guest.run_task(guest::task::kTrust, {roots.own}, "", deadline);
  } catch (const Error& error) {
    if (error.cause().find("too old") == std::string::npos) throw;
    install_by_lent_daemon(guest, roots.own, deadline);
  }
}

}  // namespace

wire::Environment trust_environment() {
  // Node adds the file to its own roots. The others use it in their place.
  wire::Environment variables{{"NODE_EXTRA_CA_CERTS", guest::kRootFile}};
  for (const char* name : {"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "PIP_CERT", "AWS_CA_BUNDLE", "HTTPLIB2_CA_CERTS",
                           "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"}) {
    variables.emplace(name, guest::kBundleLink);
  }
  return variables;
}

GuestTrust::GuestTrust(std::shared_ptr<Guest> guest, std::string machine_id)
    : guest_(std::move(guest)), machine_id_(std::move(machine_id)) {}

void GuestTrust::offer(const Roots& roots) { begin(*status_.lock(), roots); }

std::optional<std::string> GuestTrust::await(const Roots& roots, const Deadline& deadline) {
  auto status = status_.lock();
  while (status->held != roots) {
    begin(*status, roots);
    if (!status->working || (status->is_retry && status->tried == roots)) return status->failure;
    if (!ended_.wait_until(status.hold(), deadline.stop(), deadline.end(), [&] { return !status->working; })) {
      return "its daemon is too slow";
    }
  }
  return std::nullopt;
}

void GuestTrust::try_afresh() { status_.lock()->tried.reset(); }

void GuestTrust::withdraw(const Deadline& deadline) {
  {
    auto status = status_.lock();
    status->withdrawn = true;
    ended_.wait_until(status.hold(), deadline.stop(), deadline.end(), [&] { return !status->working; });
  }
  guest_->run_task(guest::task::kDistrust, {}, "", deadline);
  // An image with no shell has run no update either.
  guest_->run({"/bin/sh", "-c", kRefreshStores}, {.workdir = "/"}, [](std::string_view) {}, deadline);
}

void GuestTrust::begin(Status& status, const Roots& roots) {
  if (status.working || status.withdrawn || status.held == roots) return;
  const bool is_retry = status.tried == roots;
  if (is_retry && std::chrono::steady_clock::now() < status.retry_at) return;
  worker_ = std::jthread([this, roots](const std::stop_token& stop) { work(roots, stop); });
  status.held.reset();
  status.tried = roots;
  status.is_retry = is_retry;
  status.working = true;
}

void GuestTrust::work(const Roots& roots, const std::stop_token& stop) {
  std::string failure;
  try {
    install(*guest_, roots, Deadline(kAttemptLimit, stop));
  } catch (const std::exception& error) {
    failure = error.what();
  }
  if (!failure.empty() && !stop.stop_requested() && !status_.lock()->is_retry) {
    log::warning("{} has not taken the node's root: {}", machine_id_, failure);
  }
  const auto status = status_.lock();
  if (failure.empty()) status->held = roots;
  status->failure = std::move(failure);
  status->retry_at = std::chrono::steady_clock::now() + kRetryInterval;
  status->working = false;
  ended_.notify_all();
}

}  // namespace space::agent
