#include "cli/stack/tls_files.hpp"

#include "support/crypto/certificates.hpp"

namespace space::cli {
namespace {

// The keys never leave this folder, so an expiry would protect nothing, and would one day lock the owner out.
constexpr std::chrono::hours kLifetime{24 * 365 * 50};

TlsFiles files_of(const fs::path& folder, const std::string& name) {
  return {.ca = folder / "ca.pem", .certificate = folder / (name + ".pem"), .key = folder / (name + ".key")};
}

void save(const TlsFiles& files, const crypto::Certified& certified) {
  replace_file(files.certificate, certified.certificate);
  replace_file(files.key, certified.key);
}

}  // namespace

http::Tls TlsFiles::read() const {
  return {.ca = read_file(ca), .certificate = read_file(certificate), .key = read_file(key)};
}

TlsFiles agent_tls_files(const Home& home) { return files_of(home.tls_folder(), "agent"); }

TlsFiles client_tls_files(const Home& home) { return files_of(home.tls_folder(), "client"); }

void make_tls_files(const Home& home) {
  if (fs::exists(home.tls_folder())) return;
  const fs::path draft = home.tls_folder().string() + ".new";
  make_folders(draft);
  const crypto::Certified authority = crypto::make_authority("space embedded stack", kLifetime);
  const auto issue = [&](crypto::Role role, const std::string& name, std::vector<std::string> hosts) {
    save(files_of(draft, name),
         crypto::issue_certificate(authority,
                                   {.role = role, .name = name, .hosts = std::move(hosts), .lifetime = kLifetime}));
  };
  save(files_of(draft, "ca"), authority);
  issue(crypto::Role::kServer, "agent", {"127.0.0.1"});
  issue(crypto::Role::kClient, "client", {});
  fs::rename(draft, home.tls_folder());
  sync_path(home.path());
}

http::Tls issue_server_tls(const Home& home, std::vector<std::string> hosts) {
  const http::Tls authority = files_of(home.tls_folder(), "ca").read();
  hosts.insert(hosts.end(), {"127.0.0.1", "::1", "localhost"});
  const crypto::Certified issued = crypto::issue_certificate(
      {.certificate = authority.certificate, .key = authority.key},
      {.role = crypto::Role::kServer, .name = "server", .hosts = std::move(hosts), .lifetime = kLifetime});
  return {.certificate = issued.certificate, .key = issued.key};
}

}  // namespace space::cli
