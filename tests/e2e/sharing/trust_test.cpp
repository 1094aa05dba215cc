#include "tests/e2e/harness/in_guest.hpp"
#include "tests/e2e/network/world.hpp"
#include "tests/e2e/sharing/fixtures.hpp"

namespace space::test {
namespace {

constexpr const char* kServed = "site serves good.test/\n";

Json fingerprint_on(Cluster& cluster, const std::string& node) {
  return cluster.home().json({"ca", "show", "--node", node})["fingerprint"];
}

TEST_CASE("all nodes of a cluster have one root, and one that missed its rotation takes the new one when it is back") {
  Cluster cluster;
  const Home& home = cluster.home();
  wait_until("both nodes to have the root",
             [&] { return home.json({"ca", "show"})["nodes_unconfirmed"].items().empty(); });
  const Json first = home.json({"ca", "show"})["fingerprint"];
  CHECK(fingerprint_on(cluster, "n1") == first);
  CHECK(fingerprint_on(cluster, "n2") == first);
  CHECK_THAT(home.checked({"ca", "show"}), contains("2 of 2 have it") && !contains("PRIVATE"));
  CHECK(cluster.sql("SELECT count(*) FROM space.shared_secrets WHERE sealed LIKE '%PRIVATE%'") == "0");

  cluster.kill_agent("n2");
  const Finished rotated = home.space({"ca", "rotate", "--format", "json"});
  CHECK(rotated.exit_code == 1);
  CHECK_THAT(rotated.err, contains("may still be in use on n2"));
  const Json second = Json::parse(rotated.out);
  CHECK(second["fingerprint"] != first);
  CHECK(second["earlier_roots"] == 1);
  CHECK(fingerprint_on(cluster, "n1") == second["fingerprint"]);

  cluster.start_agent("n2");
  wait_until("n2 to take the new root", [&] { return fingerprint_on(cluster, "n2") == second["fingerprint"]; });
}

TEST_CASE("slow: a program that has moved to another node accepts the gateway there, also after a rotation") {
  if (!TestS3::is_installed()) return;
  const World world;
  Cluster cluster({.nodes = numbered_nodes(1), .vms = true, .store = true});
  const Home& home = cluster.home();
  write_tls_tools(home);
  home.apply(R"(
    egress: {web: {allow: [good.test]}}
    templates:
      tools:
        from: {builtin: busybox}
        memory: 256MiB
        files: {/tools.tar: {source: tools.tar}, /fetch: {source: fetch}}
        run: [tar -xf /tools.tar -C /]
    sandboxes: {dev: {template: tools, egress: web}})");
  // The copy, in memory alone, stands for a program that has read its roots and runs on.
  const std::string with_first_root = "SSL_CERT_FILE=/dev/shm/first.pem sh /fetch";
  CHECK_THAT(printed_in(home, "dev", "cp $SSL_CERT_FILE /dev/shm/first.pem; " + with_first_root), contains(kServed));
  CHECK_THAT(printed_in(home, "dev", "SSL_CERT_FILE=/dev/null sh /fetch"), !contains(kServed));

  cluster.add_node({.name = "n2"});
  home.checked({"node", "drain", "n1", "--force"});
  CHECK(cluster.node_of("sandbox.dev") == "n2");
  CHECK_THAT(printed_in(home, "dev", with_first_root), contains(kServed));

  const std::string root = home.json({"ca", "rotate"})["certificate"].as_string();
  CHECK(printed_in(home, "dev", "cat $SSL_CERT_FILE") == root);
  CHECK_THAT(printed_in(home, "dev", with_first_root), contains(kServed));
  CHECK_THAT(printed_in(home, "dev", "sh /fetch"), contains(kServed));
}

}  // namespace
}  // namespace space::test
