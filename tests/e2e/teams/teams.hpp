#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tests/e2e/harness/api.hpp"
#include "tests/e2e/network/world.hpp"

namespace space::test {

using Lines = std::vector<std::string>;

// One team of the example, with something of each kind that has an id.
struct Team {
  std::string name;
  Api api;
  std::string declared;
  std::string claim;
  std::string operation;
  Json e2b_sandbox;
  std::string snapshot;  // only with VMs
  Lines ids;             // those above, and of its other resources and its tokens
};

// examples/two-teams as its README sets it up, in a network with no route out, and with a /srv of its own.
class Teams {
 public:
  enum class Vms { kNone, kReal };

  // Up to red's part, so that a test can see what red sees alone.
  explicit Teams(Vms vms = Vms::kNone);
  Teams(const Teams&) = delete;
  Teams& operator=(const Teams&) = delete;
  ~Teams();

  void add_blue();

  const Team& red() const { return red_.value(); }
  const Team& blue() const { return blue_.value(); }
  // The operator's.
  Home& host() { return host_.value(); }
  const World& world() const { return world_; }

  // `space` on another machine, which has only that team's settings. `folder` is below the example's.
  Finished as(const Team& team, const std::string& folder, const Arguments& arguments,
              std::string_view input = {}) const;
  // The same in its own folder, where an exit code other than 0 fails the test. Returns stdout.
  std::string checked(const Team& team, const Arguments& arguments, std::string_view input = {}) const;

 private:
  Team furnish(const std::string& name);

  Vms vms_;
  World world_;
  std::optional<Home> host_;
  std::optional<Team> red_;
  std::optional<Team> blue_;
};

// A fleet that does not exist.
constexpr const char* kNobody = "teal";
// An id of the same form that names nothing.
std::string decoy_of(std::string id);
void check_shows_nothing_of(const Team& team, const std::string& text);

}  // namespace space::test
