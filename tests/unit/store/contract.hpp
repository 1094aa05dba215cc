#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "support/base/text.hpp"
#include "support/store/object_store.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {

inline std::vector<std::string> names_in(store::ObjectStore& objects, const std::string& prefix = {}) {
  std::vector<std::string> names;
  objects.list(prefix, [&](const store::ObjectInfo& object) { names.push_back(object.name); }, {});
  std::ranges::sort(names);
  return names;
}

// What every store does. It must be empty.
inline void check_store_contract(store::ObjectStore& objects) {
  using Names = std::vector<std::string>;
  using store::Range;
  CHECK(names_in(objects).empty());
  CHECK_FALSE(objects.get("packs/none", {}, {}));
  CHECK_FALSE(objects.get("packs/none", Range{0, 1}, {}));
  CHECK_FALSE(objects.find("packs/none", {}));
  objects.remove("packs/none", {});

  const std::string bytes = random_bytes(100'000);
  objects.put("packs/ab.1", "the first", {});
  objects.put("packs/ab.1", bytes, {});
  for (const char* name : {"packs/ab_2", "packs/cd/e-f", "packs.txt", "root"}) objects.put(name, "", {});
  // An object is no message, whatever it looks like.
  objects.put("root", "<Error><Code>InternalError</Code></Error>", {});
  CHECK(objects.get("root", {}, {}) == "<Error><Code>InternalError</Code></Error>");
  CHECK((objects.get("packs/ab.1", {}, {}) == bytes));
  CHECK((objects.get("packs/ab.1", Range{7, 50'000}, {}) == bytes.substr(7, 50'000)));
  CHECK((objects.get("packs/ab.1", Range{99'990, UINT64_MAX}, {}) == bytes.substr(99'990)));
  CHECK(objects.get("packs/ab.1", Range{100'000, 1}, {}) == "");
  CHECK(objects.get("packs/ab_2", {}, {}) == "");
  CHECK(objects.get("packs/ab_2", Range{0, 1}, {}) == "");
  CHECK_FALSE(objects.find("packs/cd", {}));

  const store::ObjectInfo found = objects.find("packs/ab.1", {}).value();
  CHECK(found.size == bytes.size());
  CHECK(std::chrono::abs(std::chrono::system_clock::now() - found.modified) < 1h);
  const auto compare = [&](const store::ObjectInfo& listed) {
    CHECK(listed.size == found.size);
    CHECK(std::chrono::abs(listed.modified - found.modified) <= 1s);
  };
  objects.list("packs/ab.1", compare, {});
  CHECK(names_in(objects) == Names{"packs.txt", "packs/ab.1", "packs/ab_2", "packs/cd/e-f", "root"});
  CHECK(names_in(objects, "packs/") == Names{"packs/ab.1", "packs/ab_2", "packs/cd/e-f"});
  CHECK(names_in(objects, "packs/a") == Names{"packs/ab.1", "packs/ab_2"});
  CHECK(names_in(objects, "none/").empty());

  for (const char* name : {"", "../out", "packs/../root", "/root", "packs//a", "Root", "a b", "a?b"}) {
    CHECK(error_of([&] { objects.put(name, "x", {}); }).code() == "bad_name");
  }
  CHECK(error_of([&] { names_in(objects, "../"); }).code() == "bad_name");
  std::stop_source stopped;
  stopped.request_stop();
  CHECK(error_of([&] { objects.get("root", {}, stopped.get_token()); }).code() == "cancelled");

  objects.list("", [&](const store::ObjectInfo& object) { objects.remove(object.name, {}); }, {});
  CHECK(names_in(objects).empty());
}

}  // namespace space::test
