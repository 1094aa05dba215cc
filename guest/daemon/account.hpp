#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

namespace space::guest {

struct Account {
  std::string name;  // empty for a number that /etc/passwd lacks
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups;
  std::string home = "/";
};

// Reads "name", "uid", "user:group" or "" (root) as Docker does, from /etc/passwd and /etc/group. A static program
// cannot load the guest's own name services.
Account find_account(std::string_view user);
// For a child of the daemon, which has no way back.
void become(const Account& account);

// The number, if it has no name.
std::string user_name(uid_t uid);
std::string group_name(gid_t gid);

}  // namespace space::guest
