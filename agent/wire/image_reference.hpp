#pragma once

#include <string>
#include <string_view>

namespace space::wire {

// Names an image in a registry, as Docker does: [registry/]repository[:tag][@digest].
struct ImageReference {
  // Fills in the default registry, its folder of official images, and the tag "latest". Throws "bad_image_reference".
  static ImageReference parse(std::string_view text);

  // One spelling for each meaning. A tag beside a digest means nothing, and is left out.
  std::string text() const;
  // Where the registry's API answers: HTTPS, but plain HTTP is tried next for a registry on loopback.
  std::string api_host() const;

  std::string registry;  // a host, with a port if it was given one
  std::string repository;
  std::string version;  // a digest, or else a tag
};

// Lower case, and one name for the default registry, which has three.
std::string canonical_registry(std::string_view host);
// The name under which Docker keeps the login for a registry.
std::string login_name_of(const std::string& registry);

}  // namespace space::wire
