#pragma once

#include <filesystem>

namespace space::test {

std::filesystem::path source_folder();
std::filesystem::path build_folder();

}  // namespace space::test
