#include "tests/e2e/node/host.hpp"

#include "support/base/text.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

std::set<pid_t> processes_where(const std::function<bool(const fs::path& proc)>& matches) {
  std::set<pid_t> pids;
  for (const std::string& name : list_folder("/proc")) {
    const auto pid = parse_integer(name);
    try {
      const auto identity = pid ? identify_process(static_cast<pid_t>(*pid)) : std::nullopt;
      if (identity && matches("/proc/" + name) && Process::adopt(*identity)) pids.insert(identity->pid);
    } catch (const std::exception&) {
      // Ignored: it ended meanwhile.
    }
  }
  return pids;
}

}  // namespace

std::string with_tiny(std::string_view rest) {
  return fmt::format("templates: {{tiny: {{from: {{builtin: busybox}}, memory: 192MiB, disk: 1GiB}}}}\n{}\n", rest);
}

std::set<pid_t> vmms_of(const Home& home) {
  return processes_where([&](const fs::path& proc) {
    if (!read_file(proc / "comm").starts_with("qemu")) return false;
    return std::ranges::any_of(list_folder(proc / "fd"), [&](const std::string& fd) {
      std::error_code closed;
      return fs::read_symlink(proc / "fd" / fd, closed).string().starts_with(home.agent_data().string());
    });
  });
}

std::set<pid_t> listed_pids(const Home& home) {
  std::set<pid_t> pids;
  const Json listing = home.json({"ls", "--all"});
  for (const Json& entry : listing.items()) {
    if (!entry["pid"].is_null()) pids.insert(pid_of(entry));
  }
  return pids;
}

std::vector<std::string> subvolumes_of(const Home& home) {
  const fs::path store = home.agent_data() / "store";
  const std::string listing = run_checked({.argv = {"btrfs", "subvolume", "list", "-o", store}}, 60s);
  std::vector<std::string> names;
  for (const std::string_view line : split(listing, '\n')) {
    const std::string name = fs::path(split(line, ' ').back()).filename();
    if (!name.empty() && fs::exists(store / name)) names.push_back(name);
  }
  return names;
}

std::set<pid_t> processes_in(const std::string& cgroup_prefix) {
  return processes_where(
      [&](const fs::path& proc) { return read_file(proc / "cgroup").find(cgroup_prefix) != std::string::npos; });
}

std::string cgroup_prefix_of(pid_t vmm) {
  const std::string cgroups = read_file(fmt::format("/proc/{}/cgroup", vmm));
  return cgroups.substr(cgroups.find(":/space-") + 2, std::string_view("space-12345678").size());
}

pid_t pid_of(const Json& entry) { return static_cast<pid_t>(entry["pid"].as_integer()); }

void kill_process(pid_t pid) { Process::adopt(identify_process(pid).value()).value().kill(); }

std::string output_of(const Home& home, const std::string& address, const std::string& script) {
  return std::string(trim(home.checked({"exec", address, "--", "sh", "-c", script})));
}

}  // namespace space::test
