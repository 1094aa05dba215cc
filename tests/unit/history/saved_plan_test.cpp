#include "planner/history/saved_plan.hpp"

#include "support/crypto/hash.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using providers::Address;

planner::SavedPlan example() {
  const providers::Resource resource{.address = Address::parse("module.ci.sandbox.dev[\"ann\"]"),
                                     .attributes = Json::object({{"cpus", 2}}),
                                     .uses = {Address::parse("template.tiny")},
                                     .uploads = {{crypto::digest_of("a"), "/home/ann/motd"}},
                                     .depends_on = {Address::parse("egress.web")},
                                     .lifecycle = {.prevent_destroy = false},
                                     .places = {{"allow a.example.com", "/home/ann/egress.yaml:9"}}};
  return {.manifest = {.fleet = "ci",
                       .resources = {resource},
                       .moves = {{Address::parse("module.a"), Address::parse("module.ci")}},
                       .outputs = {{"name", {.value = "x"}}},
                       .sensitive_values = {{"token", "hunter2"}}},
          .options = {.replace = {"sandbox.dev"}}};
}

TEST_CASE("a saved plan comes back as it was, but for secrets and paths of the machine") {
  const std::string bytes = planner::encode_plan(example());
  CHECK_THAT(bytes, !contains("hunter2") && !contains("/home") && contains("egress.yaml:9"));
  CHECK(Json::parse(bytes)["space_plan"] == 1);

  const planner::SavedPlan back = planner::decode_plan(bytes);
  CHECK(planner::encode_plan(back) == bytes);
  CHECK(back.manifest.resources.at(0).lifecycle.prevent_destroy == false);
  CHECK(back.manifest.resources.at(0).depends_on.size() == 1);
  CHECK(back.manifest.moves.size() == 1);
}

TEST_CASE("a saved plan that is cut or changed at any byte is refused") {
  const std::string bytes = planner::encode_plan(example());
  for (size_t at = 0; at < bytes.size(); ++at) {
    std::string edited = bytes;
    edited[at] = static_cast<char>(edited[at] ^ 1);
    for (const std::string& damaged : {bytes.substr(0, at), edited}) {
      REQUIRE_THAT(error_of([&] { planner::decode_plan(damaged); }).cause(), contains("truncated or edited"));
    }
  }
  CHECK(error_of([] { planner::decode_plan(R"({"space_plan":2,"other":0})"); }).code() == "plan_too_new");
}

TEST_CASE("a saved plan cannot name a file outside its checkout") {
  const TemporaryFolder root;
  const fs::path checkout = root.path() / "checkout";
  make_folders(checkout / ".git");
  for (const fs::path& file : {root.path() / "outside", checkout / ".git/config", checkout / "motd"})
    write_file(file, "a");
  fs::create_symlink("../outside", checkout / "link");
  const auto find = [&](const std::string& path) {
    return planner::find_local_files({{.path = path, .digest = crypto::digest_of("a")}}, checkout);
  };

  CHECK(find("motd").size() == 1);
  for (const fs::path& path :
       {fs::path("../outside"), root.path() / "outside", fs::path("link"), fs::path(".git/config")}) {
    CHECK_THAT(error_of([&] { find(path); }).cause(), contains("is missing here"));
  }
}

}  // namespace
}  // namespace space::test
