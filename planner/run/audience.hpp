#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "planner/report/style.hpp"
#include "support/base/error.hpp"

// This room holds what `plan`, `apply` and `drift` do, for the command line and for the server alike.
namespace space::planner {

// Whoever a run speaks to: a terminal, or a client of the server. One thread calls it.
class Audience {
 public:
  virtual ~Audience() = default;

  // These two are for stdout.
  virtual void show_plan(std::string_view text) { print(text); }
  virtual void print(std::string_view text) = 0;
  // Progress, or a line that starts with "warning: ".
  virtual void tell(std::string_view line) = 0;
  // One that does not end the run.
  virtual void tell_error(const Error& error) = 0;

  // Tells at most 20 lines, and how many more there are.
  void tell_some(const std::vector<std::string>& lines);
};

// How a result is to look.
struct Form {
  std::string format = "text";
  Style style;
};

}  // namespace space::planner
