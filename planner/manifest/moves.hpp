#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/manifest/manifest.hpp"
#include "providers/sdk/schema.hpp"

namespace space::planner {

struct Evaluation;

// The `moved` sections of every module, in the order written. `resources` are the fleet's, sorted.
std::vector<Move> read_moves(Evaluation& all, const std::vector<providers::Resource>& resources);

// The first that read_moves() would have reported.
std::optional<std::string> mistake_in_moves(const std::vector<Move>& moves,
                                            const std::vector<providers::Resource>& resources);

const providers::Record& move_keys();

}  // namespace space::planner
