#include "planner/manifest/modules.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "planner/manifest/limits.hpp"
#include "planner/manifest/site.hpp"
#include "providers/sdk/common_fields.hpp"
#include "providers/sdk/types.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

namespace types = providers::types;

constexpr std::string_view kBuiltin = "builtin/";

// Which files are read must not depend on variables, or a lock file could not pin them.
providers::Field literal(std::string name, std::string doc) {
  const auto convert = [](const Value& value, providers::Reading&) {
    if (value.has_expression) {
      throw Error("bad_module", fmt::format("a module's {} cannot hold an expression", value.label()), "write it out");
    }
    if (value.text.empty()) throw Error("bad_module", fmt::format("{} is empty", value.label()));
    return Json(value.text);
  };
  return {.name = std::move(name), .type = types::scalar("text", convert), .doc = std::move(doc), .is_literal = true};
}

void check_choice_of_source(const Value& call) {
  const bool has_git = call.find("git") != nullptr;
  if (has_git == (call.find("source") != nullptr)) {
    throw Error("bad_module", "a module takes exactly one of source and git",
                "write {source: ./folder}, {source: builtin/NAME} or {git: URL, ref: v1}");
  }
  if (has_git && call.find("ref") == nullptr) {
    throw Error("bad_module", "a git module needs a ref", "add ref: with a tag, a branch or a commit");
  }
  if (!has_git && (call.find("ref") != nullptr || call.find("path") != nullptr)) {
    throw Error("bad_module", "ref and path go with git only");
  }
}

fs::path tidy(const fs::path& path) {
  const fs::path normal = (path / "").lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

class Includer {
 public:
  explicit Includer(Evaluation& all) : all_(&all) {}

  void include_children_of(Module& parent) {
    for (const auto& [name, call] : parent.declarations->modules.bodies) {
      Module& child = all_->modules.emplace_back(Module{&parent, call, parent.path, parent.inclusions});
      child.path.emplace_back(name);
      child.inclusions.insert(child.inclusions.begin(),
                              {providers::Address{child.path}.text(), all_->files.sources().locate(call->key_span)});
      child.declarations = unread_;
      parent.children.emplace(name, &child);
      if (!is_stopped_) read(child);
      include_children_of(child);
    }
  }

 private:
  void read(Module& module) {
    Site site(*all_, *module.parent, {module.path});
    const Json keys = read_keys(*module.call, site);
    if (keys.is_null()) return;
    const Value* source = module.call->find(keys.find("git") != nullptr ? "git" : "source");
    try {
      module.home = home_of(keys, module);
      check_nesting(module);
      auto& declarations = read_[module.home.folder];
      if (!declarations) declarations = read_folder(module);
      module.declarations = declarations;
    } catch (const Error& error) {
      site.error({source->span, error.cause(), error.remedy()});
    } catch (const fs::filesystem_error& error) {
      site.error({source->span, "cannot read the module: " + error.code().message(), ""});
    }
  }

  // Null if they have a mistake.
  static Json read_keys(const Value& call, Site& site) {
    for (const char* key : {"count", "for_each"}) {
      if (const Value* repeat = call.find(key)) {
        site.error({repeat->key_span, fmt::format("a module cannot have a {}", key),
                    "include it under several names, or pass it a number or a list for its resources to repeat by"});
        return {};
      }
    }
    Json keys = module_keys().read(call, site);
    if (!site.is_sound(call)) return {};
    try {
      check_choice_of_source(call);
      return keys;
    } catch (const Error& error) {
      site.error({call.key_span, error.cause(), error.remedy()});
      return {};
    }
  }

  Home home_of(const Json& keys, const Module& module) {
    if (const Json* url = keys.find("git")) {
      return home_outside(all_->sources.git(module.inclusions.front().module, url->as_string(), keys["ref"].as_string(),
                                            keys.find("path") != nullptr ? keys["path"].as_string() : ""));
    }
    const std::string& source = keys["source"].as_string();
    if (source.starts_with(kBuiltin)) return home_outside(all_->sources.builtin(source.substr(kBuiltin.size())));
    if (source.find("://") != std::string::npos || source.starts_with("git@")) {
      throw Error("bad_module", "source takes a local folder or builtin/NAME", "write {git: URL, ref: v1}");
    }
    const Home& from = module.parent->home;
    Home home{from.repository->find(from.folder, source), {}, {}, from.repository};
    if (!fs::is_directory(home.folder)) {
      throw Error("bad_module", in_quotes(source) + " is not a folder", "a module is the YAML files of one folder");
    }
    const fs::path step = home.folder.lexically_relative(from.folder);
    home.shown = tidy(from.shown / step);
    home.from_fleet = tidy(from.from_fleet / step);
    return home;
  }

  Home home_outside(const ModuleFolder& found) {
    Repository& repository = all_->files.add_repository({found.root, "the module's own files"});
    const fs::path inside = found.folder.lexically_relative(found.root);
    const fs::path shown = inside == "." ? fs::path(found.name) : found.name / inside;
    return {repository.find(found.root, inside.string()), shown, shown, &repository};
  }

  void check_nesting(const Module& module) {
    std::string way = module.home.shown.string();
    for (const Module* above = module.parent; above != nullptr; above = above->parent) {
      way.insert(0, above->home.shown.string() + " -> ");
      if (above->home.folder == module.home.folder) {
        throw Error("module_cycle", "modules include each other in a cycle: " + way, "remove one of these inclusions");
      }
    }
    is_stopped_ = module.path.size() > kDeepestModule || all_->modules.size() > kMostModules + 1;
    if (!is_stopped_) return;
    throw Error("too_large", module.path.size() > kDeepestModule
                                 ? fmt::format("modules are nested deeper than the limit of {}", kDeepestModule)
                                 : fmt::format("the fleet includes more than the limit of {} modules", kMostModules));
  }

  std::shared_ptr<const Declarations> read_folder(const Module& module) {
    const Within within{module.inclusions.front().module, module.inclusions};
    const Documents documents = all_->files.read_module(module.home, within);
    if (documents.whole && documents.complete.empty()) {
      throw Error("bad_module", "there is no module in this folder: no *.yaml or *.yml file in it is a manifest");
    }
    return std::make_shared<Declarations>(merge_documents(documents, within, all_->kinds, all_->files));
  }

  Evaluation* all_;
  std::shared_ptr<const Declarations> unread_ = std::make_shared<Declarations>(Declarations{.whole = false});
  std::map<fs::path, std::shared_ptr<const Declarations>> read_;
  bool is_stopped_ = false;
};

}  // namespace

void include_modules(Evaluation& all) { Includer(all).include_children_of(all.modules.front()); }

const providers::Record& module_keys() {
  static const providers::Record record = [] {
    providers::Type inputs = types::anything();
    inputs.json_schema = Json::object({{"type", Json::array({"object", "null"})}});
    return providers::Record{
        {literal("source", "A local folder, or `builtin/NAME`."),
         literal("git", "The URL of a git repository."),
         literal("ref", "With `git`: a tag, a branch or a commit."),
         literal("path", "With `git`: the module's folder in the repository."),
         {.name = "inputs", .type = inputs, .doc = "Values for its variables.", .is_literal = true},
         {.name = "depends_on",
          .type = types::list(providers::written_address()),
          .doc = "What each of its resources depends on."}}};
  }();
  return record;
}

}  // namespace space::planner
