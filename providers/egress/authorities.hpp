#pragma once

#include <string>
#include <string_view>

#include "providers/sdk/schema.hpp"

// A rule's `ca`. Its canonical form is the file's certificates in PEM, sorted, with nothing between them.
namespace space::providers {

Type authorities_file();

// Whether each certificate of `some` is among `all`.
bool are_among(std::string_view some, std::string_view all);

// For people, in place of the PEM: "sha256:" and 12 digits. Empty for none.
std::string short_form_of_authorities(std::string_view pem);

}  // namespace space::providers
