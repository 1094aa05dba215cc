#pragma once

#include <functional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace space::test {

// Valid manifests, with no version or name. They have few names and few values, so that any two have much in common,
// and things come back under other names. Each has template.t1 and sandbox.a.
class RandomFleets {
 public:
  explicit RandomFleets(unsigned seed) : random_(seed) {}

  int below(size_t limit) { return static_cast<int>(random_() % limit); }
  std::string next();

 private:
  using Names = std::vector<std::string>;

  std::string one_of(const Names& names) { return names[below(names.size())]; }
  Names some_of(Names names);
  std::string machine(const Names& templates, const Names& policies);
  std::string sandboxes(const Names& templates, const Names& policies);

  std::mt19937 random_;
};

}  // namespace space::test
