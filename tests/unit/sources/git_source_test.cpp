#include "planner/manifest/git_source.hpp"

#include <map>

#include "tests/kit/catch.hpp"

namespace space::planner {
namespace {

using test::contains;

TEST_CASE("git URLs are told from paths as git tells them") {
  for (const char* url : {"https://example.com/a.git", "http://127.0.0.1:8080/a", "ssh://git@example.com:22/a.git",
                          "git@example.com:team/a.git", "example.com:a", "git://[::1]/a"}) {
    CHECK_FALSE(GitSource::parse(url, "release/v1.2").is_local());
  }
  for (const char* url : {"/srv/a.git", "file:///srv/a.git", "../a", ".", "modules", "./a:b", "/my modules"}) {
    CHECK(GitSource::parse(url, "HEAD").is_local());
  }
}

TEST_CASE("a git URL that is an option, a helper or a login is refused, and not repeated") {
  const std::map<std::string, std::string> cases{{"--upload-pack=touch x", "looks like an option"},
                                                 {"ssh://-oProxyCommand=x/a", "looks like an option"},
                                                 {"ssh://git@-oProxyCommand=x/a", "looks like an option"},
                                                 {"ssh://[-oProxyCommand]/a", "looks like an option"},
                                                 {"ssh://-l@example.com/a", "looks like an option"},
                                                 {"example.com:-u", "looks like an option"},
                                                 {"ssh://%2doProxyCommand=x/a", "its host"},
                                                 {"ssh://a`id`.example.com/a", "its host"},
                                                 {"ext::sh -c id", "helper"},
                                                 {"fd::3", "helper"},
                                                 {"https::https://example.com/a", "helper"},
                                                 {"ext://a", "its scheme"},
                                                 {"FILE:///srv/a", "its scheme"},
                                                 {"file://example.com/a", "absolute path"},
                                                 {"https://ann:hunter2@example.com/a", "login"},
                                                 {"https://hunter2@example.com/a", "login"},
                                                 {"ssh://ann:hunter2@example.com/a", "login"},
                                                 {"ann:hunter2@example.com:a", "login"},
                                                 {"https://example.com/a?token=hunter2", "query"},
                                                 {"https://example.com/a\nhost=b", "control character"},
                                                 {"/" + std::string(3000, 'a'), "longer than"},
                                                 {"", "empty"}};
  for (const auto& each : cases) {
    INFO(each.first);
    const Error error = test::error_of([&] { GitSource::parse(each.first, "v1"); });
    CHECK_THAT(error.cause() + error.remedy(), contains(each.second) && !contains("hunter2"));
  }
}

TEST_CASE("a ref that is an option, a refspec or a revision is refused") {
  for (const char* ref : {"", "--all", "a:b", "v*", "main~1", "v1^{}", "a..b", "main@{1}", "a b", "/a", "a\n"}) {
    INFO(ref);
    CHECK(test::error_of([&] { GitSource::parse("/a", ref); }).code() == "bad_git_source");
  }
}

}  // namespace
}  // namespace space::planner
