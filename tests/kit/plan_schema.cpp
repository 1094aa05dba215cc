#include "tests/kit/plan_schema.hpp"

#include "support/base/process.hpp"
#include "tests/kit/paths.hpp"

namespace space::test {
namespace {

constexpr const char* kScript = R"(
import json, sys, jsonschema
closed = lambda part: {**part, "additionalProperties": False} if "properties" in part else part
schema = json.load(open(sys.argv[1]), object_hook=closed)
jsonschema.Draft202012Validator.check_schema(schema)
for error in jsonschema.Draft202012Validator(schema).iter_errors(json.load(sys.stdin)):
    print(list(error.absolute_path), error.message)
)";

}  // namespace

std::string plan_schema_faults(const Json& plan) {
  // The system's own Python, which python3-jsonschema is for.
  return run_checked({.argv = {"/usr/bin/python3", "-c", kScript, source_folder() / "docs/plan.schema.json"}}, 120s,
                     plan.dump());
}

}  // namespace space::test
