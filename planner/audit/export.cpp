#include "planner/audit/export.hpp"

#include <fmt/core.h>

#include <string_view>
#include <vector>

#include "planner/audit/times.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

constexpr std::array kColumns{"time",     "fleet",  "node",   "address", "sandbox_id", "outcome",
                              "protocol", "method", "host",   "port",    "path",       "credential",
                              "policy",   "rule",   "reason", "count",   "journal",    "number"};

// With no blank in it, a guest's text cannot pass for another part of the line.
std::string one_word(std::string_view text) {
  std::string word;
  for (const char letter : text) word += letter == ' ' ? std::string_view("\\x20") : std::string_view(&letter, 1);
  return word;
}

std::string text_line(const AuditRow& row) {
  const wire::AuditEntry& entry = row.entry;
  std::vector<std::string> words{format_time(entry.time), row.fleet};
  // The members of a pool share its address.
  if (entry.address.empty() || entry.address.starts_with("pool.") ||
      entry.address.find(".pool.") != std::string::npos) {
    words.push_back(entry.address + "/" + entry.sandbox_id);
  } else {
    words.push_back(entry.address);
  }
  words.push_back(entry.outcome);
  if (!entry.protocol.empty()) {
    words.push_back(entry.protocol);
    if (!entry.method.empty()) words.push_back(one_word(entry.method));
    words.push_back(one_word(fmt::format("{}{}{}", entry.host.empty() ? "-" : entry.host,
                                         entry.port == 0 ? "" : fmt::format(":{}", entry.port), entry.path)));
  }
  if (!entry.credential.empty()) words.push_back("with " + entry.credential);
  if (!entry.reason.empty()) words.push_back("(" + entry.reason + ")");
  return printable(join(words, " ")) + '\n';
}

// A spreadsheet runs a cell that starts with one of these signs, and in some countries starts one at each semicolon.
std::string csv_cell(std::string_view text) {
  std::string cell = "\"";
  bool at_start = true;
  for (const char letter : text) {
    if (at_start && std::string_view("=+-@\t\r").find(letter) != std::string_view::npos) cell += '\'';
    at_start = letter == ';' || (at_start && (letter == ' ' || letter == '"'));
    cell.append(letter == '"' ? 2 : 1, letter);
  }
  return cell + '"';
}

std::string csv_heading() { return join({kColumns.begin(), kColumns.end()}, ",") + "\r\n"; }

std::string csv_line(const AuditRow& row) {
  const Json json = json_of(row);
  std::vector<std::string> cells;
  cells.reserve(kColumns.size());
  for (const char* column : kColumns) {
    cells.push_back(json[column].is_string() ? csv_cell(json[column].as_string()) : json[column].dump());
  }
  return join(cells, ",") + "\r\n";
}

}  // namespace

std::string Export::add(std::span<const AuditRow> rows) {
  std::string text;
  for (const AuditRow& row : rows) {
    switch (format_) {
      case ExportFormat::kText:
        text += text_line(row);
        break;
      case ExportFormat::kJson:
        text += (empty_ ? "[\n  " : ",\n  ") + json_of(row).dump();
        break;
      case ExportFormat::kJsonl:
        text += json_of(row).dump() + '\n';
        break;
      case ExportFormat::kCsv:
        text += (empty_ ? csv_heading() : "") + csv_line(row);
        break;
    }
    empty_ = false;
  }
  return text;
}

std::string Export::finish() const {
  if (format_ == ExportFormat::kJson) return empty_ ? "[]\n" : "\n]\n";
  return format_ == ExportFormat::kCsv && empty_ ? csv_heading() : "";
}

}  // namespace space::planner
