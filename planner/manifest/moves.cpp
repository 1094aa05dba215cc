#include "planner/manifest/moves.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "planner/manifest/limits.hpp"
#include "planner/manifest/site.hpp"
#include "providers/sdk/selector.hpp"
#include "providers/sdk/types.hpp"

namespace space::planner {
namespace {

using providers::Address;
using providers::Resource;
using providers::Selector;

struct WrittenMove {
  Move move;
  const Module* module;
  Span from;
  Span to;
};

bool is_inside(const Address& part, const Address& whole) { return Selector::parse(whole.text()).matches(part); }

std::optional<Address> read_end(const Value& written, const Module& module, Site& site) {
  const Json text = move_keys().fields.front().type.read(written, site);
  if (text.is_null()) return std::nullopt;
  Address address = Address::from_json(text);
  if (!address.is_module() && module.declarations->of_kind(address.kind) == nullptr) {
    site.error({written.span, in_quotes(address.kind) + " is no kind of resource",
                "write the kind and the name, such as sandbox.dev"});
    return std::nullopt;
  }
  address.modules.insert(address.modules.begin(), module.path.begin(), module.path.end());
  return address;
}

void read_section(const Value& section, const Module& module, Site& site, std::vector<WrittenMove>& moves) {
  const auto add = [&](const Value* from, const Value* to) {
    if (from == nullptr || to == nullptr) return;
    const auto old_address = read_end(*from, module, site);
    const auto new_address = read_end(*to, module, site);
    if (old_address && new_address) moves.push_back({{*old_address, *new_address}, &module, from->span, to->span});
  };
  if (section.is_map() && section.find("from") == nullptr && section.find("to") == nullptr) {
    for (const Value& member : section.children) {
      const Value from{.shape = Value::Shape::kText, .span = member.key_span, .text = member.key};
      add(&from, &member);
    }
    return;
  }
  for (const Value& item : section.items()) {
    move_keys().read(item, site);
    add(item.find("from"), item.find("to"));
  }
}

bool is_declared(const Address& address, const std::vector<Resource>& resources) {
  const auto next = std::ranges::lower_bound(resources, address, {}, &Resource::address);
  return next != resources.end() && is_inside(next->address, address);
}

// With a key on the other end, an address that has none is one instance, as when a count is added.
bool is_still_there(const Move& move, const std::vector<Resource>& resources) {
  if (move.to.has_key()) return std::ranges::binary_search(resources, move.from, {}, &Resource::address);
  return is_declared(move.from, resources) && !is_inside(move.to, move.from);
}

class MoveChecker {
 public:
  explicit MoveChecker(const std::vector<Resource>& resources) : resources_(&resources) {}

  std::optional<Mistake> mistake_in(const WrittenMove& written) {
    const auto& [from, to] = written.move;
    if (from.kind != to.kind) {
      return Mistake{written.to, fmt::format("{} cannot become {}", from.text(), to.text()), "a move keeps the kind"};
    }
    if (from == to) return Mistake{written.to, from.text() + " is moved to itself", "remove this move"};
    if (!sources_.insert(from).second) return Mistake{written.from, from.text() + " is moved twice", "keep one move"};
    if (!targets_.insert(to).second)
      return Mistake{written.to, "two things are moved to " + to.text(), "keep one move"};
    if (!is_still_there(written.move, *resources_)) return std::nullopt;
    return Mistake{written.from, from.text() + " is moved, but is still declared",
                   "rename its declaration too, or remove this move"};
  }

  // After mistake_in() has seen them all.
  bool leads_somewhere(const Address& to) const {
    if (is_declared(to, *resources_) || sources_.contains(to) || sources_.contains({to.modules, to.kind, to.name})) {
      return true;
    }
    for (Address module{to.modules}; !module.modules.empty(); module.modules.pop_back()) {
      if (sources_.contains(module)) return true;
    }
    return false;
  }

 private:
  const std::vector<Resource>* resources_;
  std::set<Address> sources_;
  std::set<Address> targets_;
};

}  // namespace

std::vector<Move> read_moves(Evaluation& all, const std::vector<Resource>& resources) {
  std::vector<WrittenMove> written;
  for (const Module& module : all.modules) {
    Site site(all, module, {module.path});
    for (const Value* section : module.declarations->moved) {
      read_section(*section, module, site, written);
      if (std::ssize(written) <= kMostResources) continue;
      site.error({section->key_span, fmt::format("the fleet has more than the limit of {} moves", kMostResources), ""});
      return {};
    }
  }
  MoveChecker checker(resources);
  std::vector<Move> moves;
  for (const WrittenMove& each : written) {
    if (const auto mistake = checker.mistake_in(each)) Site(all, *each.module, {each.module->path}).error(*mistake);
    moves.push_back(each.move);
  }
  for (const WrittenMove& each : written) {
    if (!all.resources.are_all_known() || checker.leads_somewhere(each.move.to)) continue;
    Site(all, *each.module, {each.module->path})
        .warn({each.to, each.move.to.text() + " is not declared, so what is moved there will be deleted",
               "mend the address, or remove this move"});
  }
  return moves;
}

std::optional<std::string> mistake_in_moves(const std::vector<Move>& moves, const std::vector<Resource>& resources) {
  MoveChecker checker(resources);
  for (const Move& move : moves) {
    if (const auto mistake = checker.mistake_in({.move = move})) return mistake->cause;
  }
  return std::nullopt;
}

const providers::Record& move_keys() {
  static const providers::Record record = [] {
    const auto convert = [](const Value& value, providers::Reading&) {
      if (value.has_expression) throw Error("bad_address", "a move cannot hold an expression", "write the address out");
      return Json(Address::parse(value.text).text());
    };
    const providers::Type address = providers::types::scalar("address", convert);
    return providers::Record{{{.name = "from", .type = address, .doc = "The old address.", .required = true},
                              {.name = "to", .type = address, .doc = "The new one.", .required = true}}};
  }();
  return record;
}

}  // namespace space::planner
