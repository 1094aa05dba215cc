// Scripts stand in for Firecracker here, and no agent starts, so nothing opens /dev/kvm.
#include <fmt/core.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <thread>

#include "tests/e2e/firecracker/release_archive.hpp"
#include "tests/e2e/harness/home.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

std::string script_saying(std::string_view name, std::string_view version) {
  return fmt::format("#!/bin/sh\necho '{} v{}'\necho\necho exiting\n", name, version);
}

ReleaseArchive release_of(const std::string& version) {
  return {version, script_saying("Firecracker", version), script_saying("Jailer", version), "gzip"};
}

// Like the real download, /release redirects to the bytes. /loop redirects to itself.
class ReleaseServer {
 public:
  explicit ReleaseServer(std::string archive) : archive_(std::move(archive)) {
    socklen_t size = sizeof address_;
    auto* address = reinterpret_cast<sockaddr*>(&address_);
    REQUIRE((bind(listener_.get(), address, size) == 0 && listen(listener_.get(), 8) == 0 &&
             getsockname(listener_.get(), address, &size) == 0));
    thread_ = std::jthread([this](const std::stop_token& stop) {
      while (wait_for(listener_.get(), POLLIN, Deadline(1h, stop)))
        answer(Fd(accept(listener_.get(), nullptr, nullptr)));
    });
  }

  std::string url(std::string_view path) const {
    return fmt::format("http://127.0.0.1:{}{}", ntohs(address_.sin_port), path);
  }

 private:
  void answer(const Fd& client) const {
    std::array<char, 4096> buffer{};
    const std::string_view request(buffer.data(), read_some(client.get(), buffer));
    std::string head = "404 Not Found";
    if (request.starts_with("GET /release ")) head = "302 Found\r\nLocation: " + url("/asset?signature=a%2Fb");
    if (request.starts_with("GET /loop ")) head = "302 Found\r\nLocation: /loop";
    const bool found = request.starts_with("GET /asset?signature=a%2Fb ");
    const std::string body = found ? archive_ : "";
    write_all(client.get(), fmt::format("HTTP/1.1 {}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{}",
                                        found ? "200 OK" : head, body.size(), body));
  }

  std::string archive_;
  Fd listener_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  sockaddr_in address_{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  std::jthread thread_;
};

class Installer {
 public:
  Installer() { home.environment()["SPACE_FIRECRACKER"] = link(); }

  fs::path prefix() const { return home.scratch() / "a prefix"; }
  fs::path link() const { return prefix() / "bin/firecracker"; }

  Finished install(const std::string& from, const std::string& sha256) const {
    return home.space({"install", "firecracker", "--from", from, "--sha256", sha256, "--prefix", prefix()});
  }

  Finished install(const ReleaseArchive& release) const {
    write_file(home.scratch() / "release.tgz", release.bytes);
    return install(home.scratch() / "release.tgz", release.sha256);
  }

  // "status: detail" of each of doctor's checks.
  std::map<std::string, std::string> doctor(const Environment& environment = {}) const {
    Spawn spawn = home.command({"doctor", "--format", "json"});
    spawn.env["SPACE_ACCEL"] = "kvm";
    for (const auto& [name, value] : environment) spawn.env[name] = value;
    const Json report = Json::parse(run(spawn, 3min).out);
    std::map<std::string, std::string> checks;
    for (const Json& check : report["checks"].items()) {
      checks[check["name"].as_string()] = check["status"].as_string() + ": " + check["detail"].as_string();
    }
    return checks;
  }

  Home home{Environment{{"SPACE_ACCEL", "tcg"}}};
};

TEST_CASE("a release is downloaded, checked and installed, and a later one takes its place") {
  const Installer machine;
  const ReleaseArchive release = release_of("1.16.1");
  const ReleaseServer server(release.bytes);
  CHECK(machine.doctor()["firecracker"].starts_with("warning: SPACE_FIRECRACKER is"));

  for (int times = 0; times < 2; ++times) {
    const Finished installed = machine.install(server.url("/release"), release.sha256);
    CHECK(installed.err.empty());
    CHECK(installed.out ==
          fmt::format("Installed Firecracker 1.16.1 and its jailer as {}.\n", machine.link().string()));
  }
  CHECK(
      list_folder(machine.prefix() / "lib/firecracker/1.16.1") ==
      std::vector<std::string>{"LICENSE", "archive.sha256", "firecracker", "firecracker_spec-v1.16.1.yaml", "jailer"});
  auto checks = machine.doctor();
  CHECK(checks["firecracker"].ends_with("version 1.16.1, with its jailer"));
  CHECK(checks["seccomp"].starts_with("ok: "));
  for (const char* name : {"driver", "smt", "ksm", "swap", "cpu flaws", "nft_tproxy", "nft_reject_inet"}) {
    CHECK(checks.contains(name));
  }
  CHECK(machine.doctor({{"SPACE_ACCEL", "tcg"}})["driver"] == "ok: qemu on tcg will be used: SPACE_ACCEL is tcg");

  CHECK(machine.install(release_of("1.100.0")).exit_code == 0);
  CHECK(machine.doctor()["firecracker"].ends_with("version 1.100.0, with its jailer"));
  CHECK(list_folder(machine.prefix() / "bin") == std::vector<std::string>{"firecracker"});
  CHECK_FALSE(fs::exists(machine.home.path()));
}

TEST_CASE("nothing is installed from an archive that is not the one that was meant") {
  const Installer machine;
  const ReleaseArchive release = release_of("1.16.1");
  const ReleaseServer server(release.bytes);
  const auto refusal = [&](const Finished& finished) {
    CHECK(finished.exit_code == 1);
    CHECK_FALSE(fs::exists(machine.prefix()));
    return finished.err;
  };

  CHECK_THAT(refusal(machine.home.space(
                 {"install", "firecracker", "--from", server.url("/release"), "--prefix", machine.prefix()})),
             contains("SHA-256 is " + release.sha256 + ", and must be 382a02a8"));
  CHECK_THAT(refusal(machine.install(server.url("/other"), release.sha256)), contains("404") && contains("--from"));
  CHECK_THAT(refusal(machine.install(server.url("/loop"), release.sha256)), contains("redirects more than"));
  CHECK_THAT(refusal(machine.install(server.url("/release"), "abc")), contains("64 hex digits"));
  CHECK_THAT(refusal(machine.install(release_of("1.16.0"))), contains("needs 1.16.1 or later"));
  for (const std::string& bytes : {std::string("<html>"), release.bytes.substr(0, release.bytes.size() / 2),
                                   tar::pack({tar::file("firecracker-v1.16.1-aarch64")}, "gzip")}) {
    ReleaseArchive other = release;
    other.bytes = bytes;
    other.sha256 = crypto::digest_of(bytes).substr(7);
    CHECK_THAT(refusal(machine.install(other)), contains("error: the archive "));
  }

  make_folders(machine.link().parent_path());
  write_file(machine.link(), "the user's own");
  CHECK_THAT(machine.install(release).err, contains("was installed by other means"));
  CHECK(read_file(machine.link()) == "the user's own");
}

TEST_CASE("doctor refuses an old Firecracker, one without its jailer, and bad settings") {
  const Installer machine;
  const fs::path folder = machine.home.scratch();
  const fs::path program = folder / "firecracker-v1-x86_64";
  const auto finding = [&](std::string_view version, std::string_view jailer_version) {
    write_file(program, script_saying("Firecracker", version), 0755);
    if (!jailer_version.empty()) write_file(folder / "jailer-v1-x86_64", script_saying("Jailer", jailer_version), 0755);
    return machine.doctor({{"SPACE_FIRECRACKER", program}, {"SPACE_DRIVER", "firecracker"}})["firecracker"];
  };
  CHECK(finding("1.16.1", "").starts_with("missing: there is no jailer beside"));
  CHECK(finding("1.9.9", "1.9.9").ends_with("is Firecracker 1.9.9, and space needs 1.16.1 or later"));
  CHECK(finding("1.16.1-dev", "1.16.1-dev").ends_with("needs 1.16.1 or later"));
  CHECK(finding("1.17.0", "1.16.1").ends_with("is version 1.17.0, and its jailer 1.16.1"));
  CHECK_THAT(finding("x", "x"), contains("does not tell a version"));
  CHECK(finding("1.17.0", "1.17.0").starts_with("ok: "));

  CHECK(machine.doctor({{"SPACE_FIRECRACKER", program}})["seccomp"].starts_with("warning: "));
  fs::permissions(program, fs::perms::all);
  CHECK_THAT(machine.doctor({{"SPACE_FIRECRACKER", program}})["jailer"], contains("a user other than root"));

  for (const auto& [name, value] : Environment{{"SPACE_DRIVER", "xen"},
                                               {"SPACE_DISK_RATE", "100"},
                                               {"SPACE_DISK_IOPS", "0"},
                                               {"SPACE_NETWORK_RATE", "1KiB/s"}}) {
    CHECK(machine.doctor({{name, value}})["settings"] == fmt::format("missing: {} is `{}`", name, value));
  }
  CHECK(machine.doctor({{"SPACE_DISK_RATE", "50MB/s"}, {"SPACE_DISK_IOPS", "none"}})["settings"].starts_with("ok"));
  CHECK_THAT(machine.doctor({{"SPACE_DRIVER", "firecracker"}, {"SPACE_ACCEL", "tcg"}})["settings"],
             contains("needs KVM"));
}

}  // namespace
}  // namespace space::test
