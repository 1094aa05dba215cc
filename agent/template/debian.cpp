#include "agent/template/debian.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "support/base/error.hpp"
#include "support/base/process.hpp"
#include "support/base/text.hpp"
#include "support/base/undo.hpp"

namespace space::agent {
namespace {

using Names = std::vector<std::string>;

constexpr auto kDownloadLimit = 2h;
constexpr const char* kKeyring = "/usr/share/keyrings/debian-archive-keyring.gpg";
constexpr size_t kNone = std::string_view::npos;

// usr-is-merged, in the suites that have it, spares the package that would merge /usr, and all of Perl with it.
constexpr std::array kBaseSystem{"?essential", "apt", "?exact-name(usr-is-merged)"};
constexpr std::array kLeftOut{"/usr/share/doc", "/usr/share/info", "/usr/share/locale", "/usr/share/man"};
// Some packages' scripts need the folders for manual pages.
constexpr std::string_view kKeptAnyway =
    "path-include=/usr/share/doc/*/copyright\npath-include=/usr/share/man/man[1-9]\n";

// Every base package is on the disk already, so their order does not matter, but for the accounts that others use.
constexpr const char* kInstallBase = R"(cd /var/cache/space/base
dpkg --force-depends --force-unsafe-io --install base-passwd_*.deb
rm base-passwd_*.deb
dpkg --force-depends --force-unsafe-io --install ./*.deb)";
// The others may have to be set up before one another, and apt knows that order.
constexpr const char* kInstallOthers = R"(cd /var/cache/space/others
apt-get --yes -o Dpkg::Use-Pty=false -o Dpkg::Options::=--force-unsafe-io -o APT::Sandbox::User=root install ./*.deb)";
constexpr const char* kCleanUp =
    R"(rm -rf /var/cache/space /var/cache/apt/*.bin /var/cache/debconf/*-old /var/lib/dpkg/*-old
sync
fstrim / || true)";

bool is_name(std::string_view text) {
  return !text.empty() && text.size() <= 200 && std::isalnum(static_cast<unsigned char>(text.front())) != 0 &&
         !text.ends_with('-') && text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+.-") == kNone;
}

// mmdebstrap would take text with a space for a line of sources.list, which can turn off signatures.
bool is_mirror(std::string_view text) {
  return (text.starts_with("http://") || text.starts_with("https://")) &&
         to_lower(text).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+.-~:/_%") == kNone;
}

void check_source(const wire::Source& source) {
  if (!is_name(source.name)) throw Error("bad_request", printable(source.name) + " is not the name of a Debian suite");
  for (const std::string& package : source.packages) {
    if (!is_name(package)) throw Error("bad_request", printable(package) + " is not the name of a Debian package");
  }
  if (!source.mirror.empty() && !is_mirror(source.mirror)) {
    throw Error("bad_request", "a Debian mirror is a plain http or https URL, with no login in it");
  }
}

// The host's apt, with sources, lists and a cache of its own in the scratch folder.
class Downloader {
 public:
  // With no package to install, mmdebstrap chooses the suite's sources and keys, and stops.
  explicit Downloader(const BuildJob& job) : job_(&job), folder_(fs::absolute(job.scratch / "apt")) {
    const wire::Source& source = job.recipe.source;
    Names argv{"mmdebstrap",
               "--mode=root",
               "--variant=custom",
               "--format=directory",
               "--architectures=amd64",
               "--skip=update,cleanup,setup/mknod",
               source.name,
               folder_};
    if (!source.mirror.empty()) argv.push_back(source.mirror);
    run_tool({.argv = argv});
    make_folders(folder_ / "etc/apt/trusted.gpg.d");
    write_file(folder_ / "etc/apt/trusted.gpg.d/debian.gpg", read_file(kKeyring));
    // The folder is named by way of apt's own, so that its path needs no quoting.
    write_file(folder_ / "apt.conf", R"(Dir "/proc/self/cwd/";
Dir::State::Status "/proc/self/cwd/var/lib/dpkg/status";
APT::Architecture "amd64";
APT::Architectures "amd64";
APT::Install-Recommends "false";
APT::Cmd::Pattern-Only "true";
APT::Sandbox::User "root";
Acquire::Languages "none";
Acquire::Retries "3";
)");
    apt({"update", "--error-on=any"});
  }

  std::string sources() const { return read_file(folder_ / "etc/apt/sources.list"); }
  fs::path path_of(const std::string& file) const { return folder_ / "var/cache/apt/archives" / file; }

  // Returns the files of all packages that were downloaded so far.
  Names download(const Names& packages) const {
    Names arguments{"install", "--download-only", "--yes"};
    arguments.insert(arguments.end(), kBaseSystem.begin(), kBaseSystem.end());
    arguments.insert(arguments.end(), packages.begin(), packages.end());
    apt(arguments);
    Names files = list_folder(path_of(""));
    std::erase_if(files, [](const std::string& file) { return !file.ends_with(".deb"); });
    return files;
  }

 private:
  void apt(Names arguments) const {
    arguments.insert(arguments.begin(), {"apt-get", "-q"});
    run_tool({.argv = arguments, .env = {{"APT_CONFIG", "apt.conf"}}, .cwd = folder_});
  }

  void run_tool(Spawn spawn) const {
    spawn.env["LC_ALL"] = "C";
    spawn.own_session = true;
    const Finished finished = run(spawn, Deadline(kDownloadLimit, job_->stop));
    if (finished.exit_code == 0) return;
    throw Error("debian_download",
                fmt::format("cannot download Debian {}:\n{}", job_->recipe.source.name,
                            printable(last_lines(finished.out + finished.err, 12))),
                "check the names of the suite and the packages, and that the node reaches the mirror");
  }

  const BuildJob* job_;
  fs::path folder_;
};

void unpack_package(const BuildJob& job, const fs::path& package, Unpacker& unpacker) {
  const fs::path tar = job.scratch / "package.tar";
  const Fd output = Fd::open(tar, O_WRONLY | O_CREAT | O_TRUNC);
  Process reader = Process::spawn({.argv = {"dpkg-deb", "--fsys-tarfile", package}, .out = output.get()});
  const Undo end_reader([&] { reader.kill(); });
  if (reader.wait(Deadline(kDownloadLimit, job.stop)) != 0) {
    throw Error("debian_download", "cannot read the package " + package.filename().string());
  }
  unpacker.unpack(tar, TarKind::kPackage);
}

void copy_in(RootFolder& root, const std::string& path, const fs::path& source) {
  const Fd input = Fd::open(source, O_RDONLY);
  root.add_file(path, {.mode = 0644}, [&](int output) {
    std::vector<char> buffer(256 << 10);
    while (const size_t count = read_some(input.get(), buffer)) write_all(output, {buffer.data(), count});
  });
}

void configure(RootFolder& root, const std::string& sources) {
  std::string exclusions;
  root.start_layer();
  for (const char* folder : kLeftOut) {
    root.remove_older_in(folder);
    exclusions += fmt::format("path-exclude={}/*\n", folder);
  }
  root.add_text("/etc/dpkg/dpkg.cfg.d/space", exclusions.append(kKeptAnyway));
  root.add_text("/etc/apt/sources.list", sources);
  root.add_text("/etc/apt/apt.conf.d/50space", "APT::Install-Recommends \"false\";\nAcquire::Languages \"none\";\n");
  root.add_text("/var/lib/dpkg/status", "");
  // A sandbox has no init system, so a package must not start its service.
  root.add_text("/usr/sbin/policy-rc.d", "#!/bin/sh\nexit 101\n", 0755);
}

BuildStep step_of(std::string title, const char* script) {
  return {.title = std::move(title),
          .argv = {"/bin/sh", "-ec", script},
          .defaults = {.workdir = "/",
                       .env = {{"DEBIAN_FRONTEND", "noninteractive"},
                               {"DEBCONF_NONINTERACTIVE_SEEN", "true"},
                               {"LC_ALL", "C"},
                               {"PATH", "/usr/sbin:/usr/bin:/sbin:/bin"}}}};
}

}  // namespace

std::vector<BuildStep> stage_debian(const BuildJob& job, RootFolder& root, Unpacker& unpacker) {
  check_source(job.recipe.source);
  job.progress("downloading Debian " + job.recipe.source.name);
  const Downloader downloader(job);
  const Names base = downloader.download({});
  Names packages = job.recipe.source.packages;
  // Without them, the guest's apt could not use its own mirror.
  if (job.recipe.source.mirror.starts_with("https:")) packages.emplace_back("ca-certificates");
  Names others = downloader.download(packages);
  std::erase_if(others, [&](const std::string& file) { return std::ranges::binary_search(base, file); });

  job.progress("unpacking " + counted(base.size(), "base package", "base packages"));
  for (const std::string folder : {"bin", "lib", "lib64", "sbin"}) {
    root.add_folder("/usr/" + folder);
    root.add_symlink(folder, "usr/" + folder);
  }
  for (const std::string& file : base) {
    unpack_package(job, downloader.path_of(file), unpacker);
    copy_in(root, "/var/cache/space/base/" + file, downloader.path_of(file));
  }
  for (const std::string& file : others) copy_in(root, "/var/cache/space/others/" + file, downloader.path_of(file));
  configure(root, downloader.sources());

  std::vector steps{step_of("installing " + counted(base.size(), "base package", "base packages"), kInstallBase)};
  if (!others.empty()) {
    steps.push_back(step_of("installing " + counted(others.size(), "more package", "more packages"), kInstallOthers));
  }
  steps.push_back(step_of("removing the downloads", kCleanUp));
  return steps;
}

}  // namespace space::agent
