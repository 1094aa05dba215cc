#include "guest/daemon/trust.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <array>

#include "guest/protocol/trust.hpp"
#include "support/base/error.hpp"
#include "support/base/fd.hpp"
#include "support/base/files.hpp"

namespace space::guest {
namespace {

constexpr size_t kNone = std::string::npos;
constexpr size_t kLargestBundle = 8 << 20;
// A write this short is not cut by a kill.
constexpr size_t kLongestAppend = 4096;
constexpr std::string_view kLentBegin = "# Public roots from the node, since this image has none.\n";
constexpr std::string_view kLentEnd = "\n# End of the public roots from the node.\n";

// Debian's and Alpine's, Red Hat's, SUSE's, and LibreSSL's. An image with none gets the first.
constexpr std::array kBundles{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
                              "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};

// Where a system looks when it writes its bundle anew.
struct Anchor {
  const char* sign;  // a folder that tells such a system
  const char* file;
};
constexpr std::array kAnchors{
    Anchor{"/etc/pki", "/etc/pki/ca-trust/source/anchors/space-root.crt"},
    Anchor{"/etc/pki/trust", "/etc/pki/trust/anchors/space-root.crt"},
    Anchor{"/etc/ca-certificates/trust-source", "/etc/ca-certificates/trust-source/anchors/space-root.crt"},
    // Last, since it says which root the bundles hold.
    Anchor{"/", kRootFile}};

// A task that was cut off by a pause goes on beside its repeat.
Fd take_turn() {
  make_folders("/run/space", 0755);
  Fd folder = Fd::open("/run/space", O_RDONLY);
  check_errno(flock(folder.get(), LOCK_EX), "lock /run/space");
  return folder;
}

std::string content_of(const fs::path& path) {
  return fs::is_regular_file(path) ? read_file(path, kLargestBundle) : "";
}

std::string without(std::string text, std::string_view part) {
  for (size_t at = 0; !part.empty() && (at = text.find(part, at)) != kNone;) text.erase(at, part.size());
  return text;
}

std::string without_lent_roots(std::string text) {
  const size_t begin = text.find(kLentBegin);
  const size_t end = text.find(kLentEnd, begin);
  return end == kNone ? text : text.erase(begin, end + kLentEnd.size() - begin);
}

// No reader sees the file empty or cut short, and the usual change costs one small write.
void change_file(const fs::path& path, const std::string& before, const std::string& after) {
  if (after == before) return;
  make_folders(path.parent_path(), 0755);
  if (after.starts_with(before) && after.size() - before.size() <= kLongestAppend) {
    write_all(Fd::open(path, O_WRONLY | O_CREAT | O_APPEND, 0644).get(), after.substr(before.size()));
  } else {
    replace_file(fs::weakly_canonical(path), after, 0644);
  }
}

void add_to_bundle(const fs::path& path, const std::string& last_root, const std::string& root) {
  const std::string before = content_of(path);
  std::string after = last_root == root ? before : without(before, last_root);
  if (!after.empty() && !after.ends_with('\n')) after += '\n';
  if (fs::exists(kPublicRootsFile) && without(after, root).find("-----BEGIN") == kNone) {
    after.append(kLentBegin).append(content_of(kPublicRootsFile)).append(kLentEnd);
  }
  if (after.find(root) == kNone) after += root;
  change_file(path, before, after);
}

std::vector<fs::path> present_bundles() {
  std::vector<fs::path> present;
  for (const char* bundle : kBundles) {
    if (fs::is_regular_file(bundle)) present.emplace_back(bundle);
  }
  return present;
}

// Those that update-ca-certificates has made, by name and by hash.
void remove_links_to_root() {
  const fs::path folder = fs::path(kBundles.front()).parent_path();
  std::vector<fs::path> links;
  for (const std::string& name : list_folder(folder)) {
    std::error_code dangling;
    if (fs::equivalent(folder / name, kRootFile, dangling)) links.push_back(folder / name);
  }
  for (const fs::path& link : links) fs::remove(link);
}

}  // namespace

void trust_root(const std::vector<std::string>& arguments) {
  const std::string& root = arguments.at(0);
  const Fd turn = take_turn();
  const std::string last_root = content_of(kRootFile);
  std::vector<fs::path> bundles = present_bundles();
  if (bundles.empty()) {
    fs::remove(bundles.emplace_back(kBundles.front()));  // a link that leads nowhere
  }
  for (const fs::path& bundle : bundles) add_to_bundle(bundle, last_root, root);
  for (const Anchor& anchor : kAnchors) {
    if (fs::is_directory(anchor.sign)) change_file(anchor.file, content_of(anchor.file), root);
  }
  if (!fs::exists(kBundleLink)) {
    fs::remove(kBundleLink);
    fs::create_symlink(bundles.front(), kBundleLink);
  }
  fs::remove(kPublicRootsFile);
}

void distrust_root(const std::vector<std::string>& /*none*/) {
  const Fd turn = take_turn();
  const std::string root = content_of(kRootFile);
  for (const fs::path& bundle : present_bundles()) {
    const std::string before = content_of(bundle);
    const std::string after = without_lent_roots(without(before, root));
    if (after.empty() && !before.empty()) {
      fs::remove(bundle);
    } else {
      change_file(bundle, before, after);
    }
  }
  remove_links_to_root();
  for (const Anchor& anchor : kAnchors) {
    if (fs::is_regular_file(anchor.file)) fs::remove(anchor.file);
  }
}

}  // namespace space::guest
