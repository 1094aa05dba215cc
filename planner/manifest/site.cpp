#include "planner/manifest/site.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/base/suggest.hpp"
#include "support/base/text.hpp"

namespace space::planner {

using providers::Address;

Site::Site(Evaluation& all, const Module& module, Address address)
    : all_(&all), module_(&module), resource_{std::move(address)} {}

Known Site::settle(const Value& value) {
  ValueStore& store = all_->files.store();
  Known known;
  try {
    known.value = all_->evaluator.workshop(store).operand(all_->evaluator.evaluate(value, {}, *this, store));
  } catch (const Error& failure) {
    error({value.place(), failure.cause(), failure.remedy()});
  }
  known.mentions = std::exchange(resource_.depends_on, {});
  std::ranges::sort(known.mentions);
  known.mentions.erase(std::ranges::unique(known.mentions).begin(), known.mentions.end());
  return known;
}

void Site::depend_on(const Value& written) {
  for (const Value& item : written.items()) {
    try {
      mention(resolve(item));
    } catch (const Unknown&) {
      // Ignored: its cause has been reported.
    } catch (const Error& failure) {
      error({item.span, failure.cause(), failure.remedy()});
    }
  }
}

std::vector<Address> Site::resolve(const Value& written) {
  if (written.is_resource()) return {Address::parse(written.text)};
  Address address = Address::parse(text_of(written));
  const Module* module = module_;
  for (const std::string& name : address.modules) {
    require_in(*module, module->declarations->modules, name);
    module = module->children.at(name);
  }
  if (address.is_module()) return all_->resources.instances_in(*module);
  const Section* section = module->declarations->of_kind(address.kind);
  if (section == nullptr && !module->declarations->whole) throw Unknown();
  if (section == nullptr) {
    throw Error("bad_address", in_quotes(address.kind) + " is no kind of resource",
                "write the kind and the name, such as sandbox.dev");
  }
  require_in(*module, *section, address.name);
  address.modules = module->path;
  return all_->resources.instances_at(address);
}

void Site::mention(const std::vector<Address>& resources) {
  all_->resources.count_edges(resources.size());
  resource_.depends_on.insert(resource_.depends_on.end(), resources.begin(), resources.end());
}

bool Site::is_sound(const Value& body) const {
  return !has_error_ && !body.is_faulty() && std::ranges::none_of(body.children, &Value::is_faulty);
}

void Site::error(const Mistake& mistake) {
  has_error_ = true;
  all_->files.diagnostics().error(mistake, {address().text(), module_->inclusions});
}

void Site::warn(const Mistake& mistake) {
  all_->files.diagnostics().add(Severity::kWarning, mistake, {address().text(), module_->inclusions});
}

std::optional<Address> Site::use(std::string_view kind, const Value& name) {
  try {
    Address used = name.is_resource() ? Address::parse(name.text) : module_->address_of(kind, name.text);
    if (used.kind != kind) {
      throw Error("bad_reference", fmt::format("{} takes {} resources, and {} is none", name.label(), kind, name.text));
    }
    if (!name.is_resource()) require_in(*module_, *module_->declarations->of_kind(kind), name.text);
    all_->resources.read_first(used);
    return resource_.uses.emplace_back(std::move(used));
  } catch (const Unknown&) {
    // Ignored: its cause has been reported.
  } catch (const Error& failure) {
    error({name.span, failure.cause(), failure.remedy()});
  }
  return std::nullopt;
}

const Json& Site::attributes_of(const Address& address) const { return all_->resources.attributes_of(address); }

void Site::note_place(std::string part, Span span) {
  resource_.places.try_emplace(std::move(part), all_->files.place_of(span));
}

std::string Site::pinned_image(const std::string& reference) {
  return all_->sources.image(address().text(), reference);
}

fs::path Site::local_path(const Value& where, std::string_view path) {
  const Home& home = all_->files.home_of(where.origin ? where.origin : where.span);
  return home.repository->find(home.folder, path);
}

fs::path Site::folder_of(const Value& where) const {
  return all_->files.home_of(where.origin ? where.origin : where.span).from_fleet;
}

std::string Site::upload(const fs::path& file) {
  return resource_.uploads.emplace_back(providers::Upload{module_->home.repository->digest_of(file), file}).digest;
}

void Site::require_in(const Module& module, const Section& section, std::string_view name) {
  if (section.bodies.contains(name)) return;
  if (!module.declarations->whole) throw Unknown();
  const size_t minus = name.rfind('-');
  const bool subtracts = minus != std::string_view::npos && section.schema == nullptr &&
                         section.bodies.contains(name.substr(0, minus)) && parse_integer(name.substr(minus));
  throw Error("bad_expression",
              fmt::format("unknown {} {}{}", section.noun, in_quotes(name),
                          &module == module_ ? "" : " in " + Address{module.path}.text()),
              subtracts ? "to subtract, put spaces around the minus" : all_->advice.on(name, section));
}

const Section& Site::section_named(const Expression& reference) const {
  const Declarations& declared = *module_->declarations;
  if (reference.text == "var") return declared.variables;
  if (reference.text == "module") return declared.modules;
  if (const Section* section = declared.of_kind(reference.text)) return *section;
  std::vector<std::string> words{"var", "count", "each", "module"};
  std::string meant;
  for (const Section& section : declared.resources) {
    words.push_back(section.noun);
    if (section.key == reference.text) meant = section.noun;
  }
  if (reference.text == "variables") meant = "var";
  if (declared.variables.bodies.contains(reference.text)) meant = "var." + reference.text;
  if (meant.empty()) meant = nearest_spelling(reference.text, words).value_or("");
  throw Error("bad_expression", "unknown name " + in_quotes(reference.text),
              meant.empty() ? fmt::format("a name starts with one of {}; text needs quotes; to mean the text "
                                          "${{{{ itself, write $${{{{",
                                          join(words, ", "))
                            : fmt::format("did you mean \"{}\"?", meant));
}

void Site::require(const Expression& reference) {
  const Section& section = section_named(reference);
  const bool is_output = reference.text == "module";
  if (reference.names.size() != (is_output ? 2 : 1)) {
    throw Error("bad_expression", "this name is not complete",
                fmt::format("write {}.NAME{}", reference.text, is_output ? ".OUTPUT" : ""));
  }
  require_in(*module_, section, reference.names.front());
  if (!is_output) return;
  const Module& child = *module_->children.at(reference.names.front());
  require_in(child, child.declarations->outputs, reference.names.back());
}

Value Site::value_of(const Expression& reference) {
  const std::string& name = reference.names.front();
  if (reference.text != "var" && reference.text != "module") {
    return all_->resources.value_of(module_->address_of(reference.text, name));
  }
  const Known& known = reference.text == "var" ? all_->variables.get(*module_, name)
                                               : all_->outputs.get(*module_->children.at(name), reference.names.back());
  mention(known.mentions);
  return known.value;
}

std::string Site::attribute_of(const Value& resource, std::string_view attribute) {
  if (attribute != "name" && attribute != "address") {
    throw Error("bad_expression", "a resource has no " + in_quotes(attribute), "it has a name and an address");
  }
  const Address named = Address::parse(resource.text);
  mention({named});
  return attribute == "name" ? named.name : named.text();
}

}  // namespace space::planner
