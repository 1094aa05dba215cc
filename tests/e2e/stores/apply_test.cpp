#include <fmt/core.h>

#include "tests/e2e/harness/operator_file.hpp"
#include "tests/e2e/stores/fixtures.hpp"
#include "tests/unit/store/contract.hpp"

namespace space::test {
namespace {

TEST_CASE("an apply proves a bucket, drift tells when it is away, and fleets and installations lie apart in it") {
  if (!TestS3::is_installed()) return;
  TestS3 s3;
  const Home home(without_vms());
  const std::string manifest = fmt::format("stores: {{main: {}}}\n", s3.store());
  CHECK_THAT(
      failed_apply(home, fmt::format("stores: {{main: {{s3: {{bucket: sandboxes, endpoint: '{}'}}}}}}", s3.url())),
      contains("write region: eu-west-1"));
  home.apply(manifest);
  CHECK(home.space({"plan", "--detailed-exitcode"}).exit_code == 0);
  CHECK(s3.objects().empty());
  AgentShelves(home).open("store.main", "").objects->put("packs/1", "ours", {});

  // Its credentials are in a file, which the agent reads though it has another HOME.
  Home other(aws_environment());
  other.environment()["SPACE_ACCEL"] = "none";
  other.environment()["AWS_SHARED_CREDENTIALS_FILE"] = "";
  other.environment()["HOME"] = other.scratch();
  CHECK_THAT(failed_apply(other, manifest), contains("has no AWS credentials"));
  make_folders(other.scratch() / ".aws");
  write_file(other.scratch() / ".aws/credentials",
             fmt::format("[default]\naws_access_key_id = {}\naws_secret_access_key = {}\n", TestS3::kAccessKey,
                         TestS3::kSecretKey));
  other.apply(manifest);
  const keys::Shelf theirs = AgentShelves(other).open("store.main", "");
  CHECK(names_in(*theirs.objects).empty());
  theirs.objects->put("packs/1", "theirs", {});
  CHECK(s3.objects().size() == 2);
  CHECK_THAT(s3.objects().at(0), Catch::Matchers::Matches("space-[0-9a-f-]{36}/test/packs/1"));

  // A report does not wait for a server that never answers.
  s3.freeze();
  for (int look = 0; look < 3; ++look) CHECK_THAT(home.space({"drift"}).out, !contains("did not answer"));
  s3.stop();
  wait_for_drift(home, "unreachable");
  CHECK_THAT(home.apply(manifest).err, contains("warning"));
  s3.start();
  wait_for_drift(home, "");

  // Another server is not the same store under a new name.
  const TestS3 empty;
  AgentShelves(home).open("store.main", "").keys->current({});
  CHECK_THAT(failed_apply(home, fmt::format("stores: {{main: {}}}\n", empty.store())), contains("lacks the objects"));
  CHECK(AgentShelves(home).open("store.main", "").objects->get("packs/1", {}, {}) == "ours");

  for (const std::string& text :
       {home.agent_log(), home.json({"show"}).dump(), read_file(home.agent_data() / "records.jsonl")}) {
    CHECK_THAT(text, !contains(TestS3::kSecretKey));
  }
}

TEST_CASE("what lies in a store outlasts its replacement, its removal and the agent, and the plan says so") {
  const Home home(without_vms());
  const fs::path key = home.scratch() / "main.key";
  const auto manifest = [&](const char* folder) {
    return fmt::format("stores: {{main: {{folder: {}}}}}\nkeys: {{main: {{file: {}}}}}\n",
                       (home.scratch() / folder).string(), key.string());
  };
  CHECK_THAT(failed_apply(home, manifest("one")), contains("main.key is missing") && contains("openssl rand -hex 32"));
  write_file(key, new_key_line());
  home.apply(manifest("one"));
  const auto [store_id, key_id] = [&] {
    const agent::ShelfBook::Entries entries = agent::Shelves(home.agent_data()).book().all();
    return std::pair(entries.rbegin()->first, entries.begin()->first);
  }();
  agent::Shelves before(home.agent_data());
  const keys::DataKey data_key = before.open("test", store_id, key_id).keys->current({});
  CHECK(error_of([&] { before.open("other", store_id, ""); }).code() == "not_found");
  CHECK(error_of([&] { before.open("other", "", key_id); }).code() == "not_found");

  fs::rename(home.scratch() / "one", home.scratch() / "unmounted");
  wait_for_drift(home, "check that its disk is mounted");
  home.apply(manifest("one"));
  CHECK_FALSE(fs::exists(home.scratch() / "one"));
  fs::rename(home.scratch() / "unmounted", home.scratch() / "one");

  home.write_manifest(manifest("two"));
  CHECK_THAT(home.checked({"plan"}), contains("store.main will be replaced") && contains("one/ stays there"));
  home.apply(manifest("two"));
  home.write_manifest("egress: {web: {allow: [example.com]}}");
  CHECK_THAT(home.checked({"plan"}), contains("two/ stays there") && contains("main.key still needs it"));
  home.checked({"apply", "--auto-approve"});
  home.kill_agent();
  CHECK(listed_keys(home) == Lines{"store.main (deleted) - readable"});

  agent::Shelves after(home.agent_data());
  CHECK(after.is_retired("test", store_id));
  CHECK(after.open("test", store_id, key_id).keys->find(data_key.id, {}).bytes == data_key.bytes);
  after.forget_retired([](const std::string&, const std::string&) { return false; });
  CHECK(error_of([&] { after.open("test", store_id, key_id); }).code() == "not_found");
}

TEST_CASE("a plan widens access when data goes to a new place, or under another key") {
  const Home home(without_vms());
  const std::string place = home.scratch();
  write_file(home.scratch() / "main.key", new_key_line());
  const auto manifest = [&](std::string_view store, std::string_view key, std::string_view users) {
    return fmt::format(
        "stores: {{main: {{{}}}}}\nkeys: {{main: {{{}}}}}\ntemplates: {{tiny: {{from: {{builtin: busybox}}}}}}\n"
        "sandboxes: {{dev: {{template: tiny, count: 2, {}}}}}",
        store, key, users);
  };
  const auto widening = [&](const std::string& text) {
    home.write_manifest(text);
    const Finished plan = home.space({"plan", "--fail-on", "widen"});
    INFO(plan.out << plan.err);
    REQUIRE((plan.exit_code == 0 || plan.exit_code == 3));
    return plan.exit_code == 3 ? plan.out : "";
  };
  const std::string folder = fmt::format("folder: {}/objects", place);
  const std::string file = fmt::format("file: {}/main.key", place);

  CHECK_THAT(widening(manifest(folder, file, "key: main")),
             contains("store.main gets a new place: (none) -> " + place));
  home.checked({"apply", "--auto-approve"});
  CHECK(widening(manifest(folder, file + ", cache: 1m", "key: main")).empty());
  CHECK_THAT(widening(manifest(folder, file + ", cache: 1h", "key: main")), contains("a new cache: 5m -> 1h"));
  CHECK_THAT(widening(manifest("s3: {bucket: b-1, endpoint: 'https://s3.test'}", file, "key: main")),
             contains("objects/ -> https://s3.test/b-1/"));
  CHECK_THAT(widening(manifest(folder, "aws_kms: {key: k, region: r, endpoint: 'https://kms.test'}", "key: main")),
             contains("main.key -> aws_kms:https://kms.test/r/k"));
  CHECK_THAT(widening(manifest(folder, file, "key: main, store: main")),
             contains("sandbox.dev[0..1] get a new store: (none) -> store.main"));
  CHECK_THAT(widening(manifest(folder, file, "")), contains("get a new key: key.main -> (none)"));
  CHECK(home.json({"plan"})["storage_changes"] == Json::parse(R"([{"addresses": ["sandbox.dev[0]", "sandbox.dev[1]"],
      "attribute": "key", "before": "key.main", "after": null}])"));
}

TEST_CASE("a store or key that the operator has not permitted is refused by the plan and by the node") {
  const Home home(without_vms());
  const std::string place = home.scratch();
  write_file(home.scratch() / "main.key", new_key_line());
  const std::string manifest =
      fmt::format("stores: {{main: {{folder: {0}/ours/../objects}}}}\nkeys: {{main: {{file: {0}/main.key}}}}\n", place);
  write_operator_file(home, fmt::format("shared: true\nfleets: {{test: {{stores: ['{}/ours/*']}}}}", place));
  CHECK_THAT(failed_apply(home, manifest),
             contains(fmt::format("fleet.yaml:3: store.main: fleet test may not use the store {}/objects/", place)) &&
                 contains(fmt::format("fleets: {{test: {{keys: [\"file:{}/main.key\"]}}}}", place)));
  CHECK_FALSE(fs::exists(home.scratch() / "objects"));

  write_operator_file(
      home, fmt::format("shared: true\nfleets: {{test: {{stores: ['{0}/*'], keys: ['file:{0}/*']}}}}", place));
  home.apply(manifest);
  AgentShelves shelves(home);
  shelves.open("store.main", "key.main").keys->current({});
  write_operator_file(home, "shared: true");
  home.checked({"operator", "apply"});
  CHECK_THAT(home.space({"drift"}).out, contains("may not use the store") && contains("may not use the key"));
  CHECK_THAT(refusal_of(home, {"key", "rotate", "main"}), contains("may not use the key"));

  write_operator_file(home, "");
  const std::string inside = home.agent_data();
  CHECK_THAT(
      failed_apply(home,
                   fmt::format("stores: {{own: {{folder: {0}/shelves}}}}\nkeys: {{own: {{file: {0}/access/node.key}}}}",
                               inside)),
      contains("shelves lies in the agent's own folder") && contains("node.key lies in the agent's own folder"));
}

}  // namespace
}  // namespace space::test
