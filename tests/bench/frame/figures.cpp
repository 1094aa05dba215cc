#include "tests/bench/frame/figures.hpp"

#include "cli/terminal.hpp"

namespace space::bench {

void Figures::add(const std::string& figure, const std::string& measured) { rows_.push_back({figure, measured}); }

void Figures::add(const std::string& figure, const std::string& measured, const std::string& target, bool met) {
  rows_.push_back({figure, measured, target, met ? "met" : "MISSED"});
}

std::string Figures::text() const { return cli::table(rows_); }

}  // namespace space::bench
