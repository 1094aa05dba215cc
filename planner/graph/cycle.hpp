#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "providers/sdk/provider.hpp"

namespace space::planner {

// The first vertex needs the second.
using Edge = std::pair<size_t, size_t>;

// Throws "cycle", with its path.
void check_acyclic(size_t vertices, const std::vector<Edge>& edges, const std::function<std::string(size_t)>& name_of);

// Adds those of `wishes` that lie on no cycle.
void add_where_acyclic(size_t vertices, std::vector<Edge>& edges, const std::vector<Edge>& wishes);

// The edges among resources that are sorted by address, from each to what it uses or depends on.
// Throws "cycle".
std::vector<Edge> checked_edges(std::span<const providers::Resource> resources);

}  // namespace space::planner
