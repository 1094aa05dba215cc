#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace space::server::e2b {

// The next bytes of a request's body: 0 at its end.
using Body = std::function<size_t(std::span<char>)>;

// What a gzip file holds. The result throws "bad_request" for one that is damaged or cut short.
Body gunzipped(Body packed);

}  // namespace space::server::e2b
