#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace space::agent {

// The texts of files in /proc, /sys and /lib/modules, by path. A file that the host lacks is left out.
using HostTexts = std::map<std::string, std::string>;

// Reads all that the two functions below look at. It needs no root, and opens no device.
HostTexts read_host_texts();

struct Advice {
  std::string topic;
  std::string finding;
  std::string remedy;  // empty if the host follows the advice
};

// Holds a host to Firecracker's recommendations for production, as far as they can be read off it.
std::vector<Advice> production_advice(const HostTexts& host);

// Whether the kernel has a module, built in or to load. Nothing if it keeps no list, as in most containers.
std::optional<bool> has_kernel_module(const HostTexts& host, std::string_view name);

}  // namespace space::agent
