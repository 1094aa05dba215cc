#pragma once

#include <optional>
#include <string_view>

#include "support/base/error.hpp"
#include "support/base/json.hpp"

// How an Error crosses HTTP: {"error": {"code", "cause", "remedy"}}, under a status chosen by its code.
namespace space::http {

constexpr std::string_view kJsonType = "application/json";

int status_of(const Error& error);
Json error_body(const Error& error);
// Nothing if the body has another form.
std::optional<Error> error_in(std::string_view body);

}  // namespace space::http
