#include "cli/stack/postgres_programs.hpp"

#include <fmt/core.h>

#include "support/base/error.hpp"
#include "support/base/process.hpp"
#include "support/base/text.hpp"

namespace space::cli {
namespace {

// Debian and Ubuntu keep the server's programs here, and off the PATH.
constexpr std::string_view kDebianFolder = "/usr/lib/postgresql";

// The first number in text such as "15" or "postgres (PostgreSQL) 16.4".
int major_version_in(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_of("0123456789"), text.size()));
  return static_cast<int>(parse_integer(text.substr(0, text.find_first_not_of("0123456789"))).value_or(0));
}

bool has_server(const fs::path& folder) { return fs::exists(folder / "initdb") && fs::exists(folder / "postgres"); }

}  // namespace

std::map<int, fs::path> installed_postgres() {
  std::map<int, fs::path> folders;
  for (const std::string& version : list_folder(kDebianFolder)) {
    const fs::path folder = fs::path(kDebianFolder) / version / "bin";
    if (has_server(folder)) folders.emplace(major_version_in(version), folder);
  }
  if (const auto initdb = find_program("initdb")) {
    const fs::path folder = fs::canonical(*initdb).parent_path();
    if (has_server(folder)) {
      folders.emplace(major_version_in(run_checked({.argv = {folder / "postgres", "--version"}}, 60s)), folder);
    }
  }
  return folders;
}

fs::path postgres_programs_for(const fs::path& data) {
  const auto installed = installed_postgres();
  if (installed.empty()) {
    throw Error("missing_program", "the PostgreSQL server is not installed",
                "run `sudo apt install postgresql`, or set SPACE_DATABASE_URL to a server of yours");
  }
  const auto written_by = read_file_if_present(data / "PG_VERSION");
  if (!written_by) return installed.rbegin()->second;
  const int wanted = major_version_in(*written_by);
  if (installed.contains(wanted)) return installed.at(wanted);
  throw Error("postgres_version",
              fmt::format("the database in {} is PostgreSQL {}'s, and this machine has PostgreSQL {}", data.string(),
                          wanted, installed.rbegin()->first),
              fmt::format("install postgresql-{}, or convert that folder with pg_upgrade", wanted));
}

}  // namespace space::cli
