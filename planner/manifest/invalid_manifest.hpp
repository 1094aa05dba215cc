#pragma once

#include <string>
#include <utility>
#include <vector>

#include "support/base/diagnostic.hpp"
#include "support/base/error.hpp"

namespace space::planner {

// The Error "invalid_manifest", for a caller that wants its diagnostics one by one, and not only rendered.
class InvalidManifest : public Error {
 public:
  InvalidManifest(std::string rendered, std::vector<Diagnostic> diagnostics)
      : Error("invalid_manifest", std::move(rendered)), diagnostics_(std::move(diagnostics)) {}

  const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

 private:
  std::vector<Diagnostic> diagnostics_;
};

}  // namespace space::planner
