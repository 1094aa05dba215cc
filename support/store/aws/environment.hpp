#pragma once

#include <map>
#include <string>

namespace space::aws {

using Environment = std::map<std::string, std::string, std::less<>>;

// This process's variables that lead to AWS credentials, in a form that also holds for a process of another user in
// another folder: paths are absolute, and the two files in ~/.aws are named. Some of the values are secrets.
Environment environment();

}  // namespace space::aws
