#pragma once

#include <cstddef>
#include <string_view>

// What every ObjectStore asks of its callers.
namespace space::store {

constexpr size_t kLargestRead = 256 << 20;

// These two throw "bad_name". A prefix may be empty, and may end anywhere in a name.
void check_name(std::string_view name);
void check_prefix(std::string_view prefix);

// False for what someone else has put in a store, which a listing passes over.
bool is_name(std::string_view name);

}  // namespace space::store
