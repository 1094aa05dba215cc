#include "planner/manifest/git_tree.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <set>

#include "support/base/diagnostic.hpp"
#include "support/base/error.hpp"
#include "support/base/fd.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

constexpr Bytes kLongestListing = Bytes::mib(32);
constexpr size_t kLongestPath = 1024;

struct Entry {
  std::string mode;
  std::string blob;  // empty for a folder, and for a submodule, which becomes an empty one
  size_t size = 0;
  std::string path;
};

// "<mode> <type> <object> <padded size>\t<path>"
Entry parse_entry(std::string_view line) {
  const size_t tab = line.find('\t');
  const auto fields = split(line.substr(0, tab), ' ');
  Entry entry{.mode = std::string(fields.at(0)), .path = std::string(line.substr(tab + 1))};
  if (fields.at(1) != "blob") return entry;
  const auto size = parse_integer(fields.back());
  if (!size) throw Error("bad_git_tree", "the commit lacks the content of " + in_quotes(entry.path));
  entry.blob = fields.at(2);
  entry.size = static_cast<size_t>(*size);
  return entry;
}

// Git's own commands make no such tree, but a server can send one.
void check_paths(const std::vector<Entry>& entries) {
  std::set<std::string_view> folders;
  std::set<std::string_view> seen;
  for (const Entry& entry : entries) {
    const std::string_view path = entry.path;
    const size_t slash = path.rfind('/');
    const std::string name = to_lower(path.substr(slash + 1));
    const bool has_folder = slash == std::string_view::npos || folders.contains(path.substr(0, slash));
    if (!has_folder || name.empty() || name == "." || name == ".." || name == ".git" || path.size() > kLongestPath ||
        !seen.insert(path).second) {
      throw Error("bad_git_tree", "the commit holds a path that cannot be written safely: " + in_quotes(path));
    }
    if (entry.blob.empty()) folders.insert(path);
  }
}

std::vector<Entry> list_entries(const GitScratch& git, const std::string& commit) {
  const std::string listing = read_file(git.run({"ls-tree", "-r", "-t", "-l", "-z", commit}, {}, kLongestListing));
  std::vector<Entry> entries;
  uint64_t bytes = 0;
  for (const std::string_view line : split(listing, '\0')) {
    if (line.empty()) continue;
    bytes += entries.emplace_back(parse_entry(line)).size;
    if (entries.size() > kMostGitFiles || bytes > kLargestGitTree.count()) {
      throw Error(
          "too_large",
          fmt::format("the commit is too large: the limits are {} files and {}", kMostGitFiles, kLargestGitTree.text()),
          "keep modules in a repository of their own");
    }
  }
  check_paths(entries);
  return entries;
}

// Takes "<object> blob <size>\n<content>\n" from the output of cat-file.
std::string_view take_content(std::string_view& contents, const Entry& entry) {
  const std::string header = fmt::format("{} blob {}\n", entry.blob, entry.size);
  if (!contents.starts_with(header) || contents.size() <= header.size() + entry.size) {
    throw Error("bad_git_tree", "the commit lacks the content of " + in_quotes(entry.path));
  }
  const std::string_view content = contents.substr(header.size(), entry.size);
  contents.remove_prefix(header.size() + entry.size + 1);
  return content;
}

}  // namespace

void write_git_tree(const GitScratch& git, const std::string& commit, const fs::path& target) {
  const std::vector<Entry> entries = list_entries(git, commit);
  std::string wanted;
  for (const Entry& entry : entries) {
    if (!entry.blob.empty()) wanted += entry.blob + "\n";
  }
  const std::string output = read_file(git.run({"cat-file", "--batch"}, wanted), kLargestGitDownload.count());
  std::string_view contents = output;

  make_folders(target);
  std::vector<fs::path> written{target};
  for (const Entry& entry : entries) {
    const fs::path path = target / entry.path;
    const std::string doing = "write " + in_quotes(entry.path);
    if (entry.mode == "120000") {
      check_errno(symlink(std::string(take_content(contents, entry)).c_str(), path.c_str()), doing);
      continue;
    }
    if (entry.blob.empty()) {
      check_errno(mkdir(path.c_str(), 0700), doing);
    } else {
      const Fd file = Fd::open(path, O_WRONLY | O_CREAT | O_EXCL, entry.mode == "100755" ? 0700 : 0600);
      write_all(file.get(), take_content(contents, entry));
    }
    written.push_back(path);
  }
  // A file that a power cut left empty would plan the end of all that it declared.
  for (const fs::path& path : written) sync_path(path);
}

}  // namespace space::planner
