#include "agent/firecracker/setup/program.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <tuple>

#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/process.hpp"
#include "support/base/text.hpp"

namespace space::agent::firecracker {
namespace {

constexpr std::string_view kName = "firecracker";
constexpr Duration kAskLimit = 60s;

Error unusable(std::string cause) { return {"no_firecracker", std::move(cause), "run `space install firecracker`"}; }

// A version with a suffix, such as 1.17.0-dev, comes before the one without.
std::optional<std::tuple<int64_t, int64_t, int64_t, bool>> rank_of(std::string_view version) {
  const size_t dash = version.find('-');
  const auto parts = split(version.substr(0, dash), '.');
  if (parts.size() != 3) return std::nullopt;
  const auto major = parse_integer(parts[0]);
  const auto minor = parse_integer(parts[1]);
  const auto patch = parse_integer(parts[2]);
  if (!major || !minor || !patch) return std::nullopt;
  return std::tuple(*major, *minor, *patch, dash == std::string_view::npos);
}

fs::path locate(const DriverSettings& settings) {
  if (auto found = find_program(settings.firecracker ? settings.firecracker->string() : std::string(kName))) {
    return *found;
  }
  if (!settings.firecracker) throw unusable("Firecracker is not installed");
  throw Error("no_firecracker",
              fmt::format("SPACE_FIRECRACKER is {}, which is no program", printable(settings.firecracker->string())),
              "set it to the path of firecracker, or unset it and run `space install firecracker`");
}

// In a release's archive the two are named firecracker-v1.16.1-x86_64 and jailer-v1.16.1-x86_64.
fs::path jailer_beside(const fs::path& named) {
  for (const fs::path& program : {fs::canonical(named), named}) {
    const std::string name = program.filename();
    const std::string suffix = name.starts_with(kName) ? name.substr(kName.size()) : "";
    for (const std::string& jailer : {"jailer" + suffix, std::string("jailer")}) {
      if (const auto found = find_program((program.parent_path() / jailer).string())) return fs::canonical(*found);
    }
  }
  throw unusable(fmt::format("there is no jailer beside {}", named.string()));
}

std::string stamp_of(const fs::path& file) {
  struct stat status{};
  stat(file.c_str(), &status);
  return fmt::format("{} {} {} {}.{}\n", file.string(), status.st_ino, status.st_size, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
}

// Its first line is such as "Firecracker v1.16.1".
std::string version_of(const fs::path& program, std::string_view label) {
  std::string said;
  try {
    said = run_checked({.argv = {program, "--version"}, .inherit_env = false}, kAskLimit);
  } catch (const Error& error) {
    throw unusable(error.cause());
  }
  const std::string_view line = trim(std::string_view(said).substr(0, said.find('\n')));
  if (!line.starts_with(label) || !rank_of(line.substr(label.size()))) {
    throw unusable(fmt::format("{} does not tell a version, as in `{}{}`", program.string(), label, kLeastVersion));
  }
  return printable(line.substr(label.size()));
}

}  // namespace

Program find_firecracker(const DriverSettings& settings, const std::optional<Program>& earlier) {
  const fs::path named = locate(settings);
  Program program{.firecracker = fs::canonical(named), .jailer = jailer_beside(named)};
  program.stamp = stamp_of(program.firecracker) + stamp_of(program.jailer);
  if (earlier && earlier->stamp == program.stamp) return *earlier;

  program.version = version_of(program.firecracker, "Firecracker v");
  require_supported(program.version, named.string() + " is");
  if (const std::string other = version_of(program.jailer, "Jailer v"); other != program.version) {
    throw unusable(fmt::format("{} is version {}, and its jailer {}", named.string(), program.version, other));
  }
  return program;
}

void require_supported(std::string_view version, std::string_view what) {
  if (rank_of(version) >= rank_of(kLeastVersion)) return;
  throw unusable(
      fmt::format("{} Firecracker {}, and space needs {} or later", what, printable(version), kLeastVersion));
}

std::optional<fs::path> find_unguarded_path(const Program& program) {
  for (const fs::path& file : {program.firecracker, program.jailer}) {
    for (fs::path path = file; path.has_relative_path(); path = path.parent_path()) {
      struct stat status{};
      if (stat(path.c_str(), &status) < 0) continue;
      const bool shared = (status.st_mode & S_IWOTH) != 0 || ((status.st_mode & S_IWGRP) != 0 && status.st_gid != 0);
      const bool sticky = S_ISDIR(status.st_mode) && (status.st_mode & S_ISVTX) != 0;
      if (status.st_uid != 0 || (shared && !sticky)) return path;
    }
  }
  return std::nullopt;
}

}  // namespace space::agent::firecracker
