#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "providers/sdk/schema.hpp"
#include "support/base/units.hpp"

// The types that schemas are made of.
namespace space::providers::types {

// Any scalar, as it was written, up to `limit`.
Type text(Bytes limit);
// The same for text that only a guest gets. It alone may hold a sensitive value.
Type guest_text(Bytes limit);
// Text of at most 4 KiB, in the form that `canonical` gives it. That throws Error for text that it refuses.
Type parsed(std::string name, std::function<std::string(std::string_view)> canonical);
// Text that needs the rest of the fleet, or the files around it, to be understood.
Type scalar(std::string name, std::function<Json(const Value&, Reading&)> convert);
Type boolean();
Type integer(int64_t least, int64_t most);
// Whole MiB, spelt as by Bytes::text().
Type size(Bytes least, Bytes most);
Type choice(const std::vector<std::string>& options);
// The name of another resource, or that resource from an expression, which becomes its address and an edge.
Type reference(const std::string& kind);

// A list, or one item alone.
Type list(const Type& item);
// The same where order and repeats mean nothing, so it is sorted. The items are text or integers.
Type set(const Type& item);
// A map with keys of the user's choice, in the form that `canonical_key` gives them. That throws Error.
Type map(std::string name, std::function<std::string(std::string_view)> canonical_key, const Type& item);
Type record(const Record& record);
// The same type, whose canonical form then passes through `finish` unless it is null.
Type refined(Type type, std::function<Json(Json, const Value&, Reading&)> finish);

// The name of an environment variable.
Type variable();
// Environment variables.
Type environment();

// A key whose value its owner reads as it is written. It gives null.
Type anything();

}  // namespace space::providers::types
