#include "providers/template/sizes.hpp"

#include "providers/sdk/types.hpp"

namespace space::providers {

Type cpu_count() { return types::integer(1, 255); }
Type memory_size() { return types::size(Bytes::mib(128), Bytes::gib(1024)); }
Type disk_size() { return types::size(Bytes::mib(16), Bytes::gib(4096)); }

wire::Sizes sizes_of(const Json& attributes) {
  return {from_json<int>(attributes["cpus"]), Bytes::parse(attributes["memory"].as_string()),
          Bytes::parse(attributes["disk"].as_string())};
}

}  // namespace space::providers
