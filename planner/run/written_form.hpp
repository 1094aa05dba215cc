#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "planner/run/messages.hpp"
#include "providers/sdk/schema.hpp"
#include "support/base/files.hpp"

namespace space::planner {

// Turns attributes back into what a person could have written for them. Where a schema would read a local file, such
// as a rule's `ca`, a scratch file stands in for it. Nothing relies on this being right: see recheck.hpp.
class WrittenForm {
 public:
  explicit WrittenForm(const ImageDocuments& images) : images_(&images) {}

  // Throws for attributes of a shape that no schema gives.
  Json of(const providers::Schema& schema, Json attributes);
  // The scratch file or folder for a path that of() has written.
  std::optional<fs::path> stand_in(std::string_view path) const;

 private:
  Json with_authority_files(const Json& value, const std::vector<providers::Field>& fields);
  void spell_template(Json& attributes);
  std::string layout_for(const std::string& digest);
  // Its path in a manifest, and whether it has yet to be made.
  std::pair<std::string, bool> name_stand_in(std::string_view content);
  void write(const fs::path& file, std::string_view bytes);

  const ImageDocuments* images_;
  std::optional<TemporaryFolder> scratch_;
  std::map<std::string, fs::path, std::less<>> stand_ins_;
  size_t files_ = 0;
};

}  // namespace space::planner
