#pragma once

#include <sys/stat.h>

#include <cerrno>
#include <string>
#include <string_view>

#include "guest/protocol/files.hpp"
#include "support/base/files.hpp"

// What the actions of a file task share.
namespace space::guest {

// A write's file has one of these names, with a suffix, for the instant before it takes its own.
constexpr std::string_view kDraftOfNew = ".space-new-";
constexpr std::string_view kDraftOfChange = ".space-change-";

// Throws "cannot <verb> <path>: <the system's reason>", with the code that a caller may act on.
[[noreturn]] void throw_file_error(std::string_view verb, const fs::path& path, int number = errno);

// Passes on the result of a system call, or throws if it is negative.
template <typename Result>
Result check_file(Result result, std::string_view verb, const fs::path& path) {
  if (result < 0) throw_file_error(verb, path);
  return result;
}

// Throws "is_a_folder" or "not_a_file".
void require_regular(const struct stat& status, std::string_view verb, const fs::path& path);
// The kernel makes up the files of /proc and /sys as they are read, and their sizes mean nothing.
bool is_made_up(const fs::path& path);
void make_parents(const fs::path& path);
FileInfo describe(const fs::path& path, const struct stat& status);

template <typename Record>
std::string record_of(const Record& record) {
  std::string bytes;
  encoding::Writer{&bytes}.add(record);
  return bytes;
}

// The actions that have files of their own. Each takes an absolute path.
FileInfo write_from_input(const fs::path& path, const FileRequest& request);
void watch_changes(const fs::path& path, bool recursive);

}  // namespace space::guest
