#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "planner/report/drift_map.hpp"
#include "planner/report/html.hpp"
#include "support/base/source.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

constexpr int kBoxWidth = 280;
constexpr int kBoxHeight = 52;
constexpr int kRowHeight = 64;
constexpr int kGutter = 96;
constexpr int kMargin = 24;
constexpr int kLane = 34;  // above the boxes, for arrows that pass a column
constexpr int kTop = 46;
constexpr int kWidth = (3 * kBoxWidth) + (2 * kGutter) + (2 * kMargin);
constexpr size_t kTitleCharacters = 32;

constexpr std::array kColumnNames{"Templates", "Sandboxes and pools", "Egress policies"};

int left_of(Column column) { return kMargin + (static_cast<int>(column) * (kBoxWidth + kGutter)); }

// The top of each box. Machines are stacked in order, and every other box is as near to its users as room allows.
std::vector<int> place_boxes(const FleetMap& map) {
  std::vector<int> tops(map.boxes.size(), kTop);
  std::array<std::vector<size_t>, kColumnNames.size()> columns;
  for (size_t box = 0; box < map.boxes.size(); ++box) {
    columns.at(static_cast<size_t>(map.boxes[box].column)).push_back(box);
  }
  int bottom = kTop;
  for (const size_t box : columns[1]) tops[box] = std::exchange(bottom, bottom + kRowHeight);

  std::vector<int> sums(map.boxes.size());
  std::vector<int> users(map.boxes.size());
  for (const Arrow& arrow : map.arrows) {
    if (map.boxes[arrow.from].column != Column::kMachines) continue;
    sums[arrow.to] += tops[arrow.from];
    ++users[arrow.to];
  }
  const auto wanted = [&](size_t box) { return users[box] == 0 ? bottom : sums[box] / users[box]; };
  for (std::vector<size_t>& column : {std::ref(columns[0]), std::ref(columns[2])}) {
    std::ranges::stable_sort(column, {}, wanted);
    int free = kTop;
    int room_needed = static_cast<int>(column.size()) * kRowHeight;
    for (const size_t box : column) {
      tops[box] = std::max(free, std::min(wanted(box), bottom - room_needed));
      free = tops[box] + kRowHeight;
      room_needed -= kRowHeight;
    }
  }
  return tops;
}

std::string curve_to(int from_x, int from_y, int x, int y) {
  return fmt::format("C{0} {1} {0} {3} {2} {3}", (from_x + x) / 2, from_y, x, y);
}

std::string path_between(Column from, int from_y, Column to, int to_y) {
  if (from == to) {
    const bool on_left = from != Column::kPolicies;
    const int x = left_of(from) + (on_left ? 0 : kBoxWidth);
    return fmt::format("M{0} {2}C{1} {2} {1} {3} {0} {3}", x, x + (on_left ? -kMargin : kMargin), from_y, to_y);
  }
  const int start = left_of(from) + (from < to ? kBoxWidth : 0);
  const int end = left_of(to) + (from < to ? 0 : kBoxWidth);
  if (from == Column::kMachines || to == Column::kMachines) {
    return fmt::format("M{} {}{}", start, from_y, curve_to(start, from_y, end, to_y));
  }
  const int gutter = from < to ? kGutter : -kGutter;
  return fmt::format("M{} {}{}H{}{}", start, from_y, curve_to(start, from_y, start + gutter, kLane), end - gutter,
                     curve_to(end - gutter, kLane, end, to_y));
}

// Keeps the end, since addresses differ there.
std::string fitted(std::string_view title) {
  std::string line = one_line(title);
  std::string_view rest = line;
  if (count_characters(rest) <= kTitleCharacters) return line;
  for (size_t left = count_characters(rest); left >= kTitleCharacters; --left) rest.remove_prefix(utf8_length(rest));
  return fmt::format("…{}", rest);
}

std::string summary_of(const Box& box, const Finding* worst) {
  const std::string all = with_separators(box.resources);
  if (worst != nullptr) {
    if (box.resources > 1) return fmt::format("{} of {} with findings", with_separators(box.affected), all);
    return worst->type == DriftType::kManifest ? "not applied: " + worst->code : worst->code;
  }
  const std::string_view state = box.unseen > 0 ? "not seen" : "no findings";
  return box.resources > 1 ? fmt::format("{} alike, {}", all, state) : std::string(state);
}

std::string draw_box(const Box& box, int top, const std::vector<FindingGroup>& groups) {
  const Finding* worst = box.worst ? &groups[*box.worst].first() : nullptr;
  const std::string_view plain = box.unseen > 0 ? "unseen" : "sound";
  const auto outline = [](int offset) {
    return fmt::format(R"(<rect x="{0}" y="{0}" width="{1}" height="{2}" rx="7"/>)", offset, kBoxWidth, kBoxHeight);
  };
  std::string svg = fmt::format(R"svg(<g class="box {}{}" transform="translate({} {})"><title>{}</title>)svg",
                                worst != nullptr ? name_of(worst->severity) : plain,
                                box.is_declared ? "" : " undeclared", left_of(box.column), top, html_line(box.title));
  if (box.resources > 1) svg += outline(4);
  svg += outline(0);
  svg += fmt::format(R"(<text class="name" x="12" y="22">{}</text><text class="note" x="12" y="40">{}</text>)",
                     html_line(fitted(box.title)), html_line(fitted(summary_of(box, worst))));
  if (worst == nullptr) return svg + "</g>\n";
  return fmt::format(R"(<a href="#finding-{}">{}<text class="mark" x="{}" y="40">{}</text></g></a>)", *box.worst, svg,
                     kBoxWidth - 12, name_of(worst->severity)) +
         '\n';
}

}  // namespace

std::string draw_svg(const FleetMap& map, const std::vector<FindingGroup>& groups) {
  const std::vector<int> tops = place_boxes(map);
  const int height = (tops.empty() ? kTop : std::ranges::max(tops)) + kRowHeight + 8;
  std::string svg = fmt::format(
      R"(<svg viewBox="0 0 {} {}" role="group" aria-label="The fleet's graph">)"
      R"(<marker id="tip" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto">)"
      R"(<path d="M0 0L8 4L0 8z"/></marker>)",
      kWidth, height);
  for (size_t column = 0; column < kColumnNames.size(); ++column) {
    svg += fmt::format(R"(<text class="column" x="{}" y="24">{}</text>)", left_of(static_cast<Column>(column)),
                       kColumnNames.at(column));
  }
  for (const Arrow& arrow : map.arrows) {
    svg += fmt::format("<path class=\"arrow{}\" d=\"{}\"/>\n", arrow.only_orders ? " orders" : "",
                       path_between(map.boxes[arrow.from].column, tops[arrow.from] + (kBoxHeight / 2),
                                    map.boxes[arrow.to].column, tops[arrow.to] + (kBoxHeight / 2)));
  }
  for (size_t box = 0; box < map.boxes.size(); ++box) svg += draw_box(map.boxes[box], tops[box], groups);
  return svg + "</svg>\n";
}

}  // namespace space::planner
