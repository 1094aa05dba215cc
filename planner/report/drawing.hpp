#pragma once

#include <string>

#include "planner/manifest/load.hpp"

// A fleet's graph, with an arrow from each resource to what it uses, a dashed one for depends_on, and a frame around
// each module. Both throw "cycle".
namespace space::planner {

std::string draw_dot(const Manifest& manifest);
std::string draw_mermaid(const Manifest& manifest);

}  // namespace space::planner
