#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "planner/history/origin.hpp"
#include "planner/manifest/sources.hpp"

// How a saved plan names the files that it uses, so that another checkout can find them.
namespace space::planner {

// A module from outside the repository: one that ships, or a commit. With no name and no URL, the repository itself.
struct FileSource {
  std::string builtin;
  std::string url;
  std::string ref;
  std::string commit;
  SPACE_FIELDS(builtin, url, ref, commit)
};

struct LocalFile {
  FileSource source;
  std::string path;  // from the top of the source
  std::string digest;
  SPACE_FIELDS(source, path, digest)
};

// The fleet's locked sources, which also remembers where each module was found.
class NotedSources final : public OutsideSources {
 public:
  explicit NotedSources(const fs::path& fleet) : sources_(locked_sources(fleet)) {}

  ModuleFolder builtin(const std::string& name) override;
  ModuleFolder git(const std::string& module, const std::string& url, const std::string& ref,
                   const std::string& subfolder) override;
  std::string image(const std::string& resource, const std::string& reference) override;

  // Each file once, of a manifest that was loaded with these sources.
  std::vector<LocalFile> files_of(const Manifest& manifest, const fs::path& repository) const;

 private:
  std::unique_ptr<OutsideSources> sources_;
  std::map<fs::path, FileSource> roots_;
};

// Finds each file in the repository around `folder`, or in its module, and returns their paths by digest.
// Throws "file_changed" if one is missing or differs.
std::map<std::string, fs::path> find_local_files(const std::vector<LocalFile>& files, const fs::path& folder);

}  // namespace space::planner
