#include "providers/template/sizes.hpp"

#include <fmt/core.h>

#include "providers/sdk/types.hpp"

namespace space::providers {

Type cpu_count() { return types::integer(1, 255); }
Type memory_size() { return types::size(Bytes::mib(128), Bytes::gib(1024)); }
Type disk_size() { return types::size(Bytes::mib(16), Bytes::gib(4096)); }

void inherit_sizes(Json& attributes, const Address& address, const Value& body, Reading& reading) {
  const Json& base = reading.attributes_of(address);
  if (base.is_null()) return;
  if (const Json* disk = attributes.find("disk")) {
    const std::string& least = base["disk"].as_string();
    if (Bytes::parse(disk->as_string()) < Bytes::parse(least)) {
      reading.error({body.find("disk")->place(),
                     fmt::format("disk is smaller than the {} of {}", least, address.text()),
                     fmt::format("write {} or more, or give the template a smaller disk", least)});
    }
  }
  for (const char* size : {"cpus", "memory", "disk"}) {
    if (attributes.find(size) == nullptr) attributes.set(size, base[size]);
  }
}

wire::Sizes sizes_of(const Json& attributes) {
  return {from_json<int>(attributes["cpus"]), Bytes::parse(attributes["memory"].as_string()),
          Bytes::parse(attributes["disk"].as_string())};
}

}  // namespace space::providers
