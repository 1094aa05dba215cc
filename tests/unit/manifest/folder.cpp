#include "tests/unit/manifest/folder.hpp"

#include <algorithm>

#include "providers/registry.hpp"
#include "support/base/undo.hpp"

namespace space::test {

void Folder::write(const fs::path& file, std::string_view bytes) const {
  make_folders((path() / file).parent_path());
  write_file(path() / file, bytes);
}

planner::Manifest Folder::load() const { return planner::load_manifest(path(), providers::builtin_kinds(), options_); }

providers::Resource Folder::resource(std::string_view address) const {
  const auto resources = load().resources;
  const auto found = std::ranges::find(resources, providers::Address::parse(address), &providers::Resource::address);
  REQUIRE(found != resources.end());
  return *found;
}

Json Folder::attributes() const {
  Json all = Json::object();
  for (const auto& resource : load().resources) all.set(resource.address.text(), resource.attributes);
  return all;
}

Json Folder::goal(std::string_view address) const {
  const providers::Resource found = resource(address);
  const auto id_of = [](const providers::Address& other) { return "id-" + other.name; };
  return providers::builtin_kinds().at(found.address.kind).goal(found, id_of);
}

std::string Folder::report(const fs::path& fleet) const {
  const Undo go_back([before = fs::current_path()] { fs::current_path(before); });
  fs::current_path(path());
  std::string text;
  for (const Diagnostic& diagnostic :
       planner::validate_manifest(fleet, providers::builtin_kinds(), options_).diagnostics) {
    text += diagnostic.render() + "\n";
  }
  return text;
}

}  // namespace space::test
