#include "guest/daemon/account.hpp"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <cstdio>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>

#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::guest {
namespace {

struct CloseFile {
  void operator()(FILE* file) const { fclose(file); }
};
using File = std::unique_ptr<FILE, CloseFile>;

std::optional<id_t> parse_id(std::string_view text) {
  const std::optional<int64_t> number = parse_integer(text);
  // The highest means "leave it unchanged" to the kernel, which would leave root.
  if (!number || !std::in_range<id_t>(*number) || !std::in_range<id_t>(*number + 1)) return std::nullopt;
  return static_cast<id_t>(*number);
}

Account find_user(std::string_view user) {
  const std::optional<id_t> uid = parse_id(user);
  const File file(fopen("/etc/passwd", "re"));
  while (const passwd* entry = file ? fgetpwent(file.get()) : nullptr) {
    if (uid ? entry->pw_uid != *uid : entry->pw_name != user) continue;
    const bool has_home = entry->pw_dir != nullptr && *entry->pw_dir != '\0';
    return {.name = entry->pw_name, .uid = entry->pw_uid, .gid = entry->pw_gid, .home = has_home ? entry->pw_dir : "/"};
  }
  if (user == "root" || uid == 0U) return {.name = "root"};
  if (uid) return {.uid = *uid};
  throw Error("no_such_user", "the sandbox's /etc/passwd has no user '" + std::string(user) + "'");
}

gid_t find_group(std::string_view name) {
  if (const std::optional<id_t> gid = parse_id(name)) return *gid;
  const File file(fopen("/etc/group", "re"));
  while (const group* entry = file ? fgetgrent(file.get()) : nullptr) {
    if (entry->gr_name == name) return entry->gr_gid;
  }
  if (name == "root") return 0;
  throw Error("no_such_user", "the sandbox's /etc/group has no group '" + std::string(name) + "'");
}

std::vector<gid_t> groups_of(const Account& account) {
  std::vector<gid_t> groups{account.gid};
  const File file(fopen("/etc/group", "re"));
  while (const group* entry = file ? fgetgrent(file.get()) : nullptr) {
    for (char** member = entry->gr_mem; *member != nullptr; ++member) {
      if (*member == account.name && entry->gr_gid != account.gid) groups.push_back(entry->gr_gid);
    }
  }
  return groups;
}

}  // namespace

Account find_account(std::string_view user) {
  const size_t colon = user.find(':');
  const std::string_view name = user.substr(0, colon);
  const std::string_view group = colon == std::string_view::npos ? "" : user.substr(colon + 1);
  Account account = find_user(name.empty() ? "0" : name);
  if (group.empty()) {
    account.groups = groups_of(account);
  } else {
    account.gid = find_group(group);
    account.groups = {account.gid};
  }
  return account;
}

void become(const Account& account) {
  // So that the user can open /dev/stdout.
  for (int number = 0; number < 3; ++number) std::ignore = fchown(number, account.uid, -1);
  check_errno(setgroups(account.groups.size(), account.groups.data()), "set the groups");
  check_errno(setgid(account.gid), "set the group");
  check_errno(setuid(account.uid), "set the user");
}

std::string user_name(uid_t uid) {
  std::string number = std::to_string(uid);
  std::string name = find_user(number).name;
  return name.empty() ? std::move(number) : std::move(name);
}

std::string group_name(gid_t gid) {
  const File file(fopen("/etc/group", "re"));
  while (const group* entry = file ? fgetgrent(file.get()) : nullptr) {
    if (entry->gr_gid == gid) return entry->gr_name;
  }
  return gid == 0 ? "root" : std::to_string(gid);
}

}  // namespace space::guest
