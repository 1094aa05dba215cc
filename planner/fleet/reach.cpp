#include "planner/fleet/reach.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

// On one port, the patterns of both sides form a tree, with each below the wildcards that cover it. They cut all hosts
// into cells: those that match a pattern and none below it. No rule tells two hosts of a cell apart, so one question to
// the matcher settles each cell.
namespace space::planner {
namespace {

// Sorts each wildcard before all that it covers, since "*" comes before every letter of a host.
struct Cell {
  Cell(std::string_view text, uint16_t number) : port(number), dots(std::ranges::count(text, '.')), pattern(text) {}
  auto operator<=>(const Cell&) const = default;

  uint16_t port;
  ptrdiff_t dots;
  std::string_view pattern;
};

void add_cells(const PolicySet& policies, std::set<Cell>& cells) {
  for (const KnownPolicy* known : policies) {
    for (const auto* rules : {&known->rules.allow, &known->rules.deny}) {
      for (const policy::Rule& rule : *rules) {
        for (const uint16_t port : rule.ports) cells.emplace(rule.host.text(), port);
      }
    }
  }
}

const Cell* parent_of(const Cell& cell, const std::set<Cell>& cells) {
  for (const std::string& wildcard : policy::wildcards_over(cell.pattern)) {
    if (const auto found = cells.find({wildcard, cell.port}); found != cells.end()) return &*found;
  }
  return nullptr;
}

// Joins the cells that change in one direction. A parent must come before its children.
class Pieces {
 public:
  void add(const Cell& cell, const Cell* parent, std::optional<Reach> change) {
    if (const auto above = piece_of_.find(parent); above != piece_of_.end()) {
      Reach& piece = pieces_[above->second];
      if (change && change->upstream == piece.upstream) {
        piece_of_.emplace(&cell, above->second);
        return;
      }
      piece.except.emplace_back(cell.pattern);
    }
    if (!change) return;
    change->host = cell.pattern;
    change->ports = {cell.port};
    piece_of_.emplace(&cell, pieces_.size());
    pieces_.push_back(std::move(*change));
  }

  // Pieces that differ in their port alone become one.
  std::vector<Reach> merged() && {
    std::map<Reach, std::vector<uint16_t>> ports;
    for (Reach& piece : pieces_) {
      const uint16_t port = piece.ports.front();
      piece.ports.clear();
      std::ranges::sort(piece.except);
      ports[std::move(piece)].push_back(port);
    }
    std::vector<Reach> all;
    all.reserve(ports.size());
    for (auto& [piece, numbers] : ports) all.emplace_back(piece).ports = std::move(numbers);
    return all;
  }

 private:
  std::vector<Reach> pieces_;
  std::map<const Cell*, size_t> piece_of_;
};

bool passes_only(const Ruling& here, const Ruling& there) {
  return here.allowed() && (!there.allowed() || here.upstream != there.upstream);
}

bool is_denied(const Ruling& ruling) { return ruling.verdict == policy::Verdict::kDenied; }

std::optional<Reach> gain_of(const Ruling& before, const Ruling& after) {
  if (!passes_only(after, before)) return std::nullopt;
  return Reach{
      .upstream = after.upstream, .rule = after.rule, .was_denied_by = is_denied(before) ? before.rule.policy : ""};
}

std::optional<Reach> loss_of(const Ruling& before, const Ruling& after) {
  if (!passes_only(before, after)) return std::nullopt;
  return Reach{.upstream = before.upstream, .rule = is_denied(after) ? after.rule : before.rule};
}

}  // namespace

ReachDifference compare_reach(const PolicySet& before, const PolicySet& after) {
  std::set<Cell> cells;
  add_cells(before, cells);
  add_cells(after, cells);
  Pieces gained;
  Pieces lost;
  for (const Cell& cell : cells) {
    const Ruling was = rule_on(before, cell.pattern, cell.port);
    const Ruling now = rule_on(after, cell.pattern, cell.port);
    const Cell* parent = parent_of(cell, cells);
    gained.add(cell, parent, gain_of(was, now));
    lost.add(cell, parent, loss_of(was, now));
  }
  return {std::move(gained).merged(), std::move(lost).merged()};
}

}  // namespace space::planner
