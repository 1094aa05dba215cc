#pragma once

#include <map>
#include <string>
#include <vector>

namespace space::bench {

// One benchmark's table.
class Figures {
 public:
  // A figure that has no target.
  void add(const std::string& figure, const std::string& measured);
  void add(const std::string& figure, const std::string& measured, const std::string& target, bool met);

  std::string text() const;

 private:
  std::vector<std::vector<std::string>> rows_{{"FIGURE", "MEASURED", "TARGET", "RESULT"}};
};

using Benchmarks = std::map<std::string, void (*)(Figures&)>;

// The build writes it.
Benchmarks all_benchmarks();

}  // namespace space::bench
