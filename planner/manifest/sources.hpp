#pragma once

#include <filesystem>
#include <memory>
#include <string>

namespace space::planner {

// A module's files on this machine.
struct ModuleFolder {
  std::filesystem::path root;    // no path in the module may leave it
  std::filesystem::path folder;  // inside the root
  std::string name;              // of the root, for messages
};

// Finds what a fleet names outside its repository: the modules that ship, git modules and images. One thread calls it.
// Calls throw Error, which the loader reports at the line that asked.
class OutsideSources {
 public:
  virtual ~OutsideSources() = default;

  virtual ModuleFolder builtin(const std::string& name) = 0;
  // `module` and `resource` are addresses, by which `space init --upgrade NAME` picks.
  virtual ModuleFolder git(const std::string& module, const std::string& url, const std::string& ref,
                           const std::string& subfolder) = 0;
  // The canonical reference with its digest, or as it is if the lock file does not pin it.
  virtual std::string image(const std::string& resource, const std::string& reference) = 0;
};

// Fetches only what the fleet's lock file pins. `fleet` is its folder or its one file.
std::unique_ptr<OutsideSources> locked_sources(const std::filesystem::path& fleet);

}  // namespace space::planner
