#include "tests/unit/manifest/folder.hpp"

namespace space::test {
namespace {

std::string with_variable(const std::string& declaration) {
  return head() + "variables:\n  v: " + declaration + "\noutputs:\n  v: ${{ var.v }}\n";
}

std::string with_secret(const std::string& rest) {
  return head() + "variables:\n  token: {sensitive: true, default: hunter2}\n" + rest;
}

}  // namespace

TEST_CASE("a flag's text is read as the variable's type") {
  const auto [type, text, expected] =
      GENERATE(table<std::string, std::string, std::string>({{"string", "010", R"("010")"},
                                                             {"string", "[a=${{ b }}", R"("[a=${{ b }}")"},
                                                             {"integer", "010", "10"},
                                                             {"integer", "2.0", "2"},
                                                             {"number", "1.50", "1.5"},
                                                             {"boolean", "True", "true"},
                                                             {"list", "[a, 1, '${{ b }}']", R"(["a",1,"${{ b }}"])"},
                                                             {"map", R"({"a": [true]})", R"({"a":[true]})"},
                                                             {"any", "3", "3"},
                                                             {"any", "[3]", "[3]"}}));
  Folder folder(with_variable("{type: " + type + "}"));
  folder.options().variables = {"v=" + text};

  CHECK(folder.load().outputs.at("v").value.dump() == expected);
}

TEST_CASE("a wrong value or name is an error that names its source") {
  const auto [type, flag, expected] = GENERATE(table<std::string, std::string, std::string>(
      {{"integer", "v=1.5", "--var v: error: var.v must be an integer, not \"1.5\""},
       {"boolean", "v=yes", "must be true or false"},
       {"list", "v=a,b", "write it as [a, b]"},
       {"list", "v=[a", "--var v:1:"},
       {"string", "v=\xFF", "not UTF-8"},
       {"string", "v=\xEF\xB7\x90", "U+FDD0"},
       {"string", "w=1", "--var w: error: unknown variable \"w\""},
       {"string", "v", "write --var NAME=VALUE"}}));
  Folder folder(with_variable("{type: " + type + ", default: null}"));
  folder.options().variables = {flag};

  CHECK_THAT(folder.report(), contains(expected));
}

TEST_CASE("a failed validation gives its message where the value was written") {
  Folder folder(with_variable(R"({type: integer, default: 1, validation: [
    {condition: "${{ var.v < 5 }}", message: "${{ var.v }} is too many"}]})"));
  CHECK(folder.report().empty());

  folder.write("prod.yaml", "v: 7\nvv: 1\n");
  folder.options().variable_files = {"prod.yaml"};

  CHECK_THAT(folder.report(), contains("prod.yaml:1:4: error: var.v is not valid: 7 is too many"));
  CHECK_THAT(folder.report(), contains("prod.yaml:2:1: error: unknown variable \"vv\""));
  folder.write("prod.yaml", "");
  CHECK(folder.report() == "prod.yaml: warning: this sets nothing\n");
}

TEST_CASE("a file of variables in the repository cannot be a link that leaves it") {
  const Folder outside;
  outside.write("theirs.yaml", "v: 1");
  Folder folder(with_variable("{}"));
  make_folders(folder.path() / "vars");
  fs::create_symlink(outside.path() / "theirs.yaml", folder.path() / "vars/prod.yaml");

  folder.options().variable_files = {"vars/prod.yaml"};
  CHECK_THAT(folder.report(), contains("leads outside"));
  folder.options().variable_files = {(outside.path() / "theirs.yaml").string()};
  CHECK(folder.report().empty());
}

TEST_CASE("without a required value a load fails, and a validation checks the rest") {
  Folder folder(head() + R"(variables: {n: {type: integer}}
sandboxes: {a: {template: tiny, count: "${{ var.n }}", env: {A: "${{ count.index + var.n }}"}, cpus: 0}}
checks: {c: {from: sandbox.a, max_count: "${{ var.n }}"}})");
  CHECK_THAT(folder.report(), contains("the variable n has no value"));

  folder.options().variables_may_be_unset = true;

  CHECK_THAT(folder.report(), !contains("has no value") && !contains("matches no") && contains("cpus must be"));
}

TEST_CASE("a sensitive value is a marker in attributes, which changes with the value") {
  Folder folder(with_secret(R"(sandboxes: {a: {template: tiny, env: {A: "Bearer ${{ var.token }}"}}}
outputs: {o: {value: "${{ var.token }}", sensitive: true}})"));
  const planner::Manifest manifest = folder.load();
  const Json env = folder.resource("sandbox.a").attributes["env"];

  CHECK_THAT(folder.attributes().dump() + to_json(manifest.outputs).dump(), !contains("hunter2"));
  CHECK(providers::masked(env)["A"] == "Bearer (sensitive)");
  CHECK(providers::revealed(env, manifest.sensitive_values)["A"] == "Bearer hunter2");
  CHECK(error_of([&] { providers::revealed(env, {}); }).code() == "missing_variable");
  folder.options().variables = {"token=other"};
  CHECK_FALSE(folder.resource("sandbox.a").attributes["env"] == env);
}

TEST_CASE("a sensitive value goes only to a guest or a sensitive output, and cannot be forged") {
  const auto [rest, expected] = GENERATE(table<std::string, std::string>(
      {{"egress: {a: {allow: ['${{ var.token }}.example.com']}}", "cannot hold a sensitive value"},
       {"sandboxes: {a: {template: '${{ var.token }}'}}", "cannot hold a sensitive value"},
       {"sandboxes: {a: {template: tiny, for_each: ['${{ var.token }}']}}", "cannot be sensitive"},
       {"sandboxes: {a: {template: tiny, env: {A: '${{ upper(var.token) }}'}}}", "cannot be looked into"},
       {"outputs: {o: '${{ var.token == 1 }}'}", "cannot be looked into"},
       {"outputs: {o: '${{ join(1, [var.token]) }}'}", "this output holds a sensitive value"},
       {"outputs: {o: {a: ['${{ var.token }}']}}", "this output holds a sensitive value"},
       {R"(outputs: {o: "\uFDD0token:0\uFDD0"})", "U+FDD0"}}));

  CHECK_THAT(Folder(with_secret(rest)).report(), contains(expected) && !contains("hunter2"));
}

TEST_CASE("no message shows a sensitive default") {
  const std::string variables =
      GENERATE(as<std::string>(), "{t: {sensitive: true, type: integer, default: hunter2}}",
               "{t: {sensitive: true, default: hunter2}, u: {tpye: 1}}", "{t: {sensitive: true, default:hunter2}}",
               "{t: {sensitiv: true, default: hunter2}}", "{t: {sensitive: true, default: *hunter2}}",
               "{t: {sensitive: true, default: '${{ hunter2 }}'}}", "{t: {sensitive: true, default: [hunter2]}}",
               "\n  t:\n    default: hunter2: x\n    sensitive: true",
               "{t: {sensitive: true, default: hunter2, validation: {condition: '${{ var.t > 1 }}', message: m}}}",
               "{t: {sensitive: true, default: hunter2, validation: {condition: '${{ var.t }}', message: m}}}",
               "{t: {sensitive: true, default: hunter2, validation: {condition: '${{ length(var.t) != 7 }}', "
               "message: '${{ var.t }}'}}}");

  INFO(variables);
  CHECK_THAT(Folder(head() + "variables: " + variables).report(), contains("error") && !contains("hunter2"));
}

TEST_CASE("no message shows a line of a file of variables") {
  const std::string text = GENERATE(as<std::string>(), R"({"token": "hunter2", "other": 1})", "token: hunter2: x",
                                    "token: *hunter2", "token: \"hunter2", "token=hunter2", "{token:hunter2}",
                                    "token: hunter2\ntoken: hunter2", "token: [hunter2]");
  Folder folder(with_secret(""));
  folder.write("prod.yaml", text);

  INFO(text);
  CHECK_THAT(folder.report(), !contains("hunter2"));
  folder.options().variable_files = {"prod.yaml"};
  CHECK_THAT(folder.report(), contains("prod.yaml:") && contains("error") && !contains("hunter2"));
}

}  // namespace space::test
