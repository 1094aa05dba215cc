#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "agent/archive/archive.hpp"
#include "agent/shelf/shelves.hpp"
#include "support/base/text.hpp"
#include "tests/e2e/harness/api.hpp"
#include "tests/e2e/harness/vault_transit.hpp"
#include "tests/e2e/suspension/fixtures.hpp"

namespace space::test {
namespace {

// Rewrites one file of the suspended sandbox's archive.
void change_file(const Home& home, const std::string& file,
                 const std::function<std::string(const std::string&)>& change) {
  const std::string name = home.json({"backup", "show", kDev})["archive"].as_string();
  agent::Shelves shelves(home.agent_data());
  const keys::Shelf shelf = shelves.open("test", "", "");
  const TemporaryFolder folder(home.scratch());
  const Json note = agent::archive::download(shelf, {.name = name, .folder = folder.path()}, {});
  write_file(folder.path() / file, change(read_file(folder.path() / file)));
  agent::archive::upload(shelf, {.name = name, .folder = folder.path(), .note = note, .bases = {name}}, {});
}

// As if another node or release had taken its checkpoint.
void change_origin(const Home& home, const std::function<void(Json&)>& change) {
  change_file(home, "origin.json", [&](const std::string& text) {
    Json origin = Json::parse(text);
    change(origin);
    return origin.dump();
  });
}

// The last upload's, since the node has all that is the template's. The largest comes first.
std::vector<fs::path> newest_packs(const Home& home) {
  std::vector<fs::path> packs = files_below(home.agent_data(), "/packs/");
  const fs::path upload = std::ranges::max(packs, {}, [](const fs::path& pack) { return fs::last_write_time(pack); });
  packs = files_below(upload.parent_path(), "");
  std::ranges::sort(packs, std::greater(), [](const fs::path& pack) { return fs::file_size(pack); });
  return packs;
}

// As a failing disk does, it leaves the file's size and time as they were.
void rot(const fs::path& file) {
  const auto time = fs::last_write_time(file);
  std::string bytes = read_file(file);
  bytes[bytes.size() / 2] ^= 1;
  write_file(file, bytes);
  fs::last_write_time(file, time);
}

TEST_CASE("slow: a corrupt, truncated, swapped or missing chunk is named, and no VM runs") {
  const Home home;
  home.apply(with_dev(""));
  Work work(home);
  home.checked({"suspend", kDev});
  const std::vector<fs::path> packs = newest_packs(home);
  const fs::path& pack = packs.at(0);
  const std::string whole = read_file(pack);
  std::string corrupt = whole;
  corrupt[whole.size() / 2] ^= 1;

  for (const std::string& damaged :
       {corrupt, whole.substr(0, whole.size() / 2), read_file(packs.at(1)), std::string()}) {
    write_file(pack, damaged);
    if (damaged.empty()) fs::remove(pack);
    const Finished finished = home.exec(kDev, "true");
    CHECK(finished.exit_code != 0);
    CHECK_THAT(finished.err,
               contains(fmt::format("{}/{}", pack.parent_path().filename().string(), pack.filename().string())));
    CHECK(state_of(home) == "suspended");
    CHECK(sandbox_subvolumes(home).empty());
  }
  write_file(pack, whole);
  work.check_goes_on();
}

TEST_CASE("slow: damage that the node has come upon in its store is not carried into later uploads") {
  const Home home;
  home.apply(with_dev(""));
  const Work work(home);
  // So that no chunk changes by itself.
  home.apply(with_dev("state: stopped"));
  home.checked({"backup", "create", kDev});
  rot(newest_packs(home).at(0));
  CHECK_THAT(refusal_of(home, {"backup", "restore", kDev}), contains("has been altered"));
  home.kill_agent();
  home.checked({"backup", "create", kDev});
  home.checked({"backup", "restore", kDev});

  const fs::path catalogue = files_below(home.agent_data(), "/archives/template.").at(0);
  rot(catalogue);
  const std::string damaged = read_file(catalogue);
  home.checked({"backup", "create", kDev});
  home.checked({"suspend", kDev});
  CHECK((read_file(catalogue) != damaged));
  home.apply(with_dev(""));
  work.check_only_files_remain();
}

TEST_CASE("slow: a checkpoint outlasts our upgrade, and one of another VMM or processor boots only from its disk") {
  Home home;
  home.apply(with_dev(""));
  Work work(home);
  home.checked({"suspend", kDev});
  change_origin(home, [](Json& origin) {
    origin.set("kernel", "sha256:older");
    origin.set("initramfs", "sha256:older");
  });
  work.check_goes_on();

  home.checked({"suspend", kDev});
  change_origin(home, [](Json& origin) { origin.set("version", "1.2.3"); });
  CHECK_THAT(home.exec(kDev, "true").err, contains("1.2.3") && contains("space wake") && contains("--from-disk"));
  CHECK(state_of(home) == "suspended");
  home.checked({"wake", kDev, "--from-disk"});
  work.check_only_files_remain();

  home.checked({"suspend", kDev});
  change_file(home, "devices", [](const std::string& state) { return state.substr(0, state.size() / 2); });
  CHECK_THAT(refusal_of(home, {"wake", kDev}), contains("--from-disk"));
  CHECK(state_of(home) == "suspended");
  home.checked({"wake", kDev, "--from-disk"});

  const Api api(home);
  const std::string wake = fmt::format("/v1/sandboxes/{}/wake", home.sandbox(kDev)["id"].as_string());
  home.checked({"suspend", kDev});
  change_origin(home, [](Json& origin) { origin.set("processor", "another"); });
  const ApiReply refused = api.call("POST", wake);
  CHECK(refused.status == 409);
  CHECK_THAT(refused.body, contains("checkpoint_incompatible") && contains("from_disk"));
  home.environment().merge(api.environment());
  CHECK(home.json({"wake", kDev, "--from-disk"})["suspended"] == Json(false));
  work.check_only_files_remain();
  for (const auto& [name, value] : api.environment()) home.environment().erase(name);
}

TEST_CASE("slow: with the key revoked a wake fails and the bucket holds no plaintext, and with it restored it works") {
  if (!TestS3::is_installed() || !TestTransit::is_installed()) return;
  const TestS3 s3;
  const TestTransit vault;
  const Home home(TestS3::environment());
  vault.serve(home);
  home.apply(with_dev("store: main, key: main",
                      fmt::format("stores: {{main: {}}}\nkeys: {{main: {}}}", s3.store(), TestTransit::key("1s"))));
  Work work(home);
  // It does not compress, so zstd alone would leave it as it is.
  const std::string secret = random_bytes(256 << 10);
  home.checked({"exec", kDev, "--", "sh", "-c", "tee /secret > /dev/shm/secret"}, secret);
  home.checked({"suspend", kDev});

  vault.revoke();
  wait_until("the node has dropped the key", [&] { return home.space({"drift"}).exit_code != 0; });
  const Finished refused = home.exec(kDev, "true");
  CHECK(refused.exit_code != 0);
  CHECK_THAT(refused.err, contains(TestTransit::kKey) && contains("permission denied"));
  CHECK(state_of(home) == "suspended");
  CHECK(sandbox_subvolumes(home).empty());
  CHECK(!s3.objects().empty());
  for (const std::string& plain : {secret.substr(70'000, 32), std::string("BusyBox v"), std::string("disk.img")}) {
    CHECK(!s3.holds(plain));
  }
  // No zstd frame of a whole chunk, whose header gives its size.
  CHECK(!s3.holds(std::string_view("\x28\xb5\x2f\xfd\x60\x00\xff", 7)));

  vault.restore();
  work.check_goes_on();
  CHECK(home.checked({"exec", kDev, "--", "cat", "/dev/shm/secret"}) == secret);
}

}  // namespace
}  // namespace space::test
