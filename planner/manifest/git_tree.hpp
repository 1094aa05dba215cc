#pragma once

#include <string>

#include "planner/manifest/git_scratch.hpp"

namespace space::planner {

constexpr size_t kMostGitFiles = 100'000;
constexpr Bytes kLargestGitTree = Bytes::mib(256);

// Makes the folder `target`, and writes a fetched commit's files to it byte for byte. It is no checkout, so no
// attribute, filter or submodule counts. Links are kept, and never written through.
// Throws "too_large" or "bad_git_tree".
void write_git_tree(const GitScratch& git, const std::string& commit, const fs::path& target);

}  // namespace space::planner
