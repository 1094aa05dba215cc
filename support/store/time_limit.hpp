#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "support/base/deadline.hpp"

namespace space::store {

// Runs `work` with a token that fires at the deadline. If that ends it, this throws `code`, and says that `who` has not
// answered. The deadline's own stop still gives "cancelled".
void within(const Deadline& deadline, const std::string& code, const std::string& who,
            const std::function<void(const std::stop_token&)>& work);

}  // namespace space::store
