#include "support/policy/path.hpp"

#include "tests/kit/catch.hpp"

namespace space::policy {
namespace {

using test::contains;

bool matches(std::string_view pattern, std::string_view target) {
  return PathPattern::parse(pattern).matches(normalize_path(target).path);
}

bool denies(std::string_view pattern, std::string_view target) {
  return PathPattern::parse(pattern).matches_loosely(normalize_path(target).path);
}

TEST_CASE("a path has one spelling, without its query") {
  const auto [target, normal] = GENERATE(table<std::string, std::string>({{"/", "/"},
                                                                          {"/a/b/?next=/../x#y", "/a/b/"},
                                                                          {"/%61dmin/%7e%2Ex", "/admin/~.x"},
                                                                          {"/%40scope/a%3ab", "/@scope/a:b"},
                                                                          {"/caf\xC3\xA9/%c3%a9", "/caf%C3%A9/%C3%A9"},
                                                                          {"/a%20b/C%23/100%25", "/a%20b/C%23/100%25"},
                                                                          {"/*/.git/a..b", "/%2A/.git/a..b"}}));
  CHECK(normalize_path(target).refusal.empty());
  CHECK(normalize_path(target).path == normal);
  CHECK(normalize_path(normal).path == normal);
}

TEST_CASE("a path on which servers could disagree is ambiguous, and stays as it was sent") {
  for (const std::string_view target : {"/pub/../x",
                                        "/pub/./x",
                                        "/pub/..",
                                        "/pub/%2e%2e/x",
                                        "/pub/.%2E/x",
                                        "/pub/..%20/x",
                                        "/pub/.../x",
                                        "/pub%2fx",
                                        "/pub/..%2Fx",
                                        "/pub\\x",
                                        "/pub/%5cx",
                                        "//pub",
                                        "/pub//x",
                                        "/pub/..;/x",
                                        "/pub;a=b",
                                        "/pub/%3b",
                                        "/pub/%252e%252e/x",
                                        "/pub/%25%32%65",
                                        "/pub/%u002e",
                                        "/pub/%25u002e",
                                        "/pub/%",
                                        "/pub/%2",
                                        "/pub/%-1",
                                        "/pub/%zz",
                                        "/pub/%00",
                                        "/pub/%0d%0a",
                                        "/pub/\t",
                                        "/pub/a b",
                                        "/pub#/../x",
                                        "/pub/%c0%ae%c0%ae/x",
                                        "/pub/%ff",
                                        "/pub/%ef%bc%8e%ef%bc%8e/x",
                                        "/pub/a%ef%bc%8fb",
                                        "*",
                                        "",
                                        "pub",
                                        "http://a.test/"}) {
    CAPTURE(std::string(target));
    CHECK_FALSE(normalize_path(target).refusal.empty());
    CHECK(normalize_path(target).path == std::string(target));
  }
}

TEST_CASE("a pattern matches whole segments") {
  for (const char* target : {"/pub", "/pub/", "/pub/a/b", "/%70ub/a?x"}) CHECK(matches("/pub/**", target));
  for (const char* target : {"/public", "/", "/x/pub", "/Pub"}) CHECK_FALSE(matches("/pub/**", target));
  CHECK(matches("/a/*/c", "/a/b/c"));
  for (const char* target : {"/a", "/a/", "/a/b/", "/a/b/c"}) CHECK_FALSE(matches("/a/*", target));
  CHECK(matches("/a/*/", "/a/b/"));
  CHECK(matches("/", "/"));
  CHECK_FALSE(matches("/", "/a"));
  CHECK(matches("/%2A", "/*"));
  CHECK_FALSE(matches("/%2A", "/a"));
}

TEST_CASE("a deny is not escaped by case, encoding, a final slash or final dots") {
  for (const char* target : {"/admin", "/ADMIN", "/%41dmin", "/admin/", "/admin.", "/admin%20./"}) {
    CHECK(denies("/admin", target));
    CHECK(denies("/Admin/", target));
    CHECK(denies("/admin/**", target));
  }
  for (const char* target : {"/admins", "/admin/x", "/"}) CHECK_FALSE(denies("/admin", target));
  CHECK_FALSE(denies("/*", "/"));
}

TEST_CASE("patterns overlap if one path matches both") {
  const auto overlap = [](const char* first, const char* second) {
    const bool result = PathPattern::parse(first).overlaps(PathPattern::parse(second));
    CHECK(PathPattern::parse(second).overlaps(PathPattern::parse(first)) == result);
    return result;
  };
  CHECK(overlap("/a/*", "/*/b"));
  CHECK(overlap("/a/**", "/a"));
  CHECK_FALSE(overlap("/a/*", "/a/"));
  CHECK_FALSE(overlap("/a/b/**", "/a"));
  CHECK_FALSE(overlap("/a/**", "/ab/**"));
}

TEST_CASE("a mistaken pattern is refused with what to write instead") {
  const auto refusal_of = [](const std::string& text) {
    return test::error_of([&] { PathPattern::parse(text); }).cause();
  };
  CHECK_THAT(refusal_of("repos/**"), contains("does not start with /"));
  CHECK_THAT(refusal_of("/a?b=c"), contains("has a query"));
  CHECK_THAT(refusal_of("/**/a"), contains("** before its end"));
  CHECK_THAT(refusal_of("/files/*.whl"), contains("not a whole segment"));
  CHECK_THAT(refusal_of("/@scope%2fname"), contains("encoded slash"));
  CHECK_THAT(refusal_of('/' + std::string(1024, 'a')), contains("limit"));
}

}  // namespace
}  // namespace space::policy
