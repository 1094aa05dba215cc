#include "tests/e2e/suspension/fixtures.hpp"

#include <fmt/core.h>

#include <csignal>
#include <memory>
#include <utility>

#include "cli/stack/agent_record.hpp"
#include "cli/stack/local_agent.hpp"
#include "support/base/text.hpp"

namespace space::test {

std::string with_dev(std::string_view keys, std::string_view rest) {
  return fmt::format(
      "templates: {{tiny: {{from: {{builtin: busybox}}, memory: 128MiB, disk: 256MiB}}}}\n"
      "sandboxes: {{dev: {{template: tiny, {}}}}}\n{}\n",
      keys, rest);
}

std::string key_in_file(const Home& home) {
  write_file(home.scratch() / "key", to_hex(random_bytes(32)) + "\n");
  return fmt::format("keys: {{main: {{file: {}, cache: 1s}}}}\n", (home.scratch() / "key").string());
}

std::string shell(const Home& home, const std::string& script, const std::string& sandbox) {
  return std::string(trim(home.checked({"exec", sandbox, "--", "sh", "-c", script})));
}

std::string state_of(const Home& home, const std::string& sandbox) {
  return home.sandbox(sandbox)["state"].as_string();
}

void await_state(const Home& home, const std::string& state, const std::string& sandbox) {
  wait_until(fmt::format("{} is {}", sandbox, state), [&] { return state_of(home, sandbox) == state; });
}

std::string refusal_of(const Home& home, const Arguments& arguments) {
  const Finished finished = home.space(arguments);
  CAPTURE(arguments, finished.out, finished.err);
  CHECK(finished.exit_code == 1);
  return finished.err;
}

bool is_settled(const Home& home) {
  const Finished drift = home.space({"drift"});
  const Finished plan = home.space({"plan", "--detailed-exitcode"});
  UNSCOPED_INFO(drift.out << plan.out);
  return drift.exit_code == 0 && plan.exit_code == 0;
}

Work::Work(const Home& home, std::string sandbox) : home_(&home), sandbox_(std::move(sandbox)) {
  shell(home, kStart, sandbox_);
  hashes_ = shell(home, kHashes, sandbox_);
  check_goes_on();
}

void Work::check_goes_on() {
  const std::string script = fmt::format("test -p /dev/shm/count && {{ {}; }}; {}", kNextCount, kHashes);
  CHECK(shell(*home_, script, sandbox_) == fmt::format("{}\n{}", ++count_, hashes_));
}

void Work::check_only_files_remain() const {
  CHECK(shell(*home_, fmt::format("ls /dev/shm; {}", kHashes), sandbox_) == hashes_);
}

wire::Endpoint agent_of(const Home& home) {
  home.checked({"ls"});
  const cli::Home stack(home.path());
  return cli::endpoint_of(stack, cli::running_agent(stack).value());
}

wire::SuspensionClient suspension_client(const Home& home) {
  const wire::Endpoint agent = agent_of(home);
  const auto client = std::make_shared<http::Client>(http::ClientOptions{.origin = agent.url, .tls = agent.tls});
  return wire::SuspensionClient([client](const http::Request& request) { return client->send(request); });
}

Json last_record(const Home& home, const std::string& id) {
  const std::string records = read_file(home.agent_data() / "records.jsonl");
  std::vector<std::string_view> lines = split(records, '\n');
  lines.pop_back();
  for (; !lines.empty(); lines.pop_back()) {
    if (Json record = Json::parse(lines.back()); record["goal"]["id"] == Json(id)) return record;
  }
  return {};
}

std::string phase_of(const Home& home, const std::string& id) {
  const Json record = last_record(home, id);
  const Json& phase = record["facts"]["suspension"]["phase"];
  return phase.is_null() ? "awake" : phase.as_string();
}

std::vector<std::string> sandbox_subvolumes(const Home& home) {
  std::vector<std::string> names = list_folder(home.agent_data() / "store");
  std::erase_if(names, [](const std::string& name) { return name.starts_with("template-") || name == ".spare"; });
  return names;
}

std::vector<fs::path> files_below(const fs::path& folder, std::string_view part) {
  std::vector<fs::path> files;
  for (const std::string& name : list_folder(folder)) {
    std::error_code gone;
    if (fs::is_directory(folder / name, gone)) {
      for (fs::path& file : files_below(folder / name, part)) files.push_back(std::move(file));
    } else if ((folder / name).string().find(part) != std::string::npos) {
      files.push_back(folder / name);
    }
  }
  return files;
}

Frozen::Frozen(pid_t pid) : process_(Process::adopt(identify_process(pid).value()).value()) {
  process_.signal(SIGSTOP);
}

Frozen::~Frozen() { process_.signal(SIGCONT); }

}  // namespace space::test
