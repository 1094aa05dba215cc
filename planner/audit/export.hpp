#pragma once

#include <array>
#include <span>
#include <string>

#include "planner/audit/audit_log.hpp"

namespace space::planner {

enum class ExportFormat { kText, kJson, kJsonl, kCsv };
constexpr auto enum_names(ExportFormat /*unused*/) { return std::array{"text", "json", "jsonl", "csv"}; }

// Writes entries as they come. What add() and finish() return is, in that order, one document.
class Export {
 public:
  explicit Export(ExportFormat format) : format_(format) {}

  std::string add(std::span<const AuditRow> rows);
  std::string finish() const;
  bool empty() const { return empty_; }

 private:
  ExportFormat format_;
  bool empty_ = true;
};

}  // namespace space::planner
