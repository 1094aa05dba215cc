#pragma once

#include <string>
#include <string_view>

#include "support/base/json.hpp"

namespace space::providers {

// The full spelling of an image's name, the same for all that mean the same. Throws "bad_image_reference".
std::string canonical_image_reference(std::string_view reference);

// The secrets of a template's goal, as they are: the user's own login for the image's registry, or null if there is
// none. It is found where `docker login` puts it: in config.json under DOCKER_CONFIG or ~/.docker, or with the
// credential helper named there. Throws "bad_docker_config".
Json registry_login(std::string_view reference);

// Asks the registry, with that login, which digest a tag names now.
std::string current_digest(std::string_view reference);

}  // namespace space::providers
