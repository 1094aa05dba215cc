#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace space::agent::firecracker {

// The release that `space install firecracker` installs.
constexpr std::string_view kPinnedUrl =
    "https://github.com/firecracker-microvm/firecracker/releases/download/v1.16.1/firecracker-v1.16.1-x86_64.tgz";
constexpr std::string_view kPinnedSha256 = "382a02a869e4d6d5cb14c40577f9545e8458021ea8b0b2d3fc10ec14d9c242e6";

// Beside an installed program: the checksum of the archive that it came from.
constexpr const char* kProvenanceFile = "archive.sha256";

// What is installed of a release's archive.
struct Release {
  std::string version;
  std::map<std::string, std::string> files;  // by the name that each gets
};

// The bytes of an http or https URL, or of a file.
std::string fetch_archive(const std::string& source);
// Reads nothing of an archive with another SHA-256. Throws "bad_checksum", "bad_archive" and "no_firecracker".
Release open_release(std::string_view bytes, std::string_view sha256);

// Writes <prefix>/lib/firecracker/<version>, and then turns the link <prefix>/bin/firecracker to it, which changes the
// program and its jailer in one step. Other versions stay. Safe to repeat.
void install_release(const Release& release, const std::filesystem::path& prefix);
std::filesystem::path installed_link(const std::filesystem::path& prefix);

}  // namespace space::agent::firecracker
