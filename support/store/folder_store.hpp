#pragma once

#include <filesystem>
#include <memory>

#include "support/store/object_store.hpp"

namespace space::store {

// What it means that the folder itself is not there.
enum class IfMissing {
  kEmpty,        // the first object makes it
  kUnreachable,  // it may be on a disk that is not mounted
};

// Each object is a file below `path`, so no name may be another's beginning up to a "/". Several processes, and several
// machines with a shared file system, may use one folder.
std::shared_ptr<ObjectStore> folder_store(const std::filesystem::path& path, IfMissing if_missing = IfMissing::kEmpty);

}  // namespace space::store
