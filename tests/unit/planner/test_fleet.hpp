#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "planner/apply/apply.hpp"
#include "planner/apply/import.hpp"
#include "planner/manifest/load.hpp"
#include "support/base/files.hpp"
#include "tests/kit/catch.hpp"
#include "tests/unit/planner/fakes.hpp"

namespace space::test {

// A plan, with all that it points into.
struct Planned {
  planner::Manifest manifest;
  planner::FleetState state;
  planner::Observed observed;
  planner::Plan plan;

  // Such as "replace sandbox.dev".
  Lines changes() const;
  // Such as "sandbox.old -> sandbox.new".
  Lines moves() const;
  Lines suggested_moves() const;
  std::string text() const;
};

struct Run {
  Lines done;  // in the order in which they ended
  Lines failed;
  Lines unfinished;
};

// The real engine and the real kinds, on a fake node and fake state.
class TestFleet {
 public:
  // The manifest gets its version and name, and a template called tiny unless it has templates of its own.
  // An empty one stands for a destroy.
  std::unique_ptr<Planned> plan(std::string_view manifest, const planner::PlanOptions& options = {});
  Run apply(std::string_view manifest, const planner::PlanOptions& options = {});
  planner::Import import(std::string_view manifest, const planner::ImportRequest& request = {});
  // Of the record that stands for it.
  std::string id_of(std::string_view address) const;
  const fs::path& folder() const { return folder_.path(); }

  FakeNode node;
  FakeState state;
  size_t parallelism = planner::kDefaultParallelism;
  std::stop_source stop;
  std::function<void(const std::string& step)> on_done;

 private:
  TemporaryFolder folder_;
  int ids_ = 0;
};

}  // namespace space::test
