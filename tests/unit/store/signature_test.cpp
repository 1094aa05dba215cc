#include "support/store/aws/signature.hpp"

#include "support/store/aws/xml.hpp"
#include "support/store/s3_store.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

// The key, the calls and the signatures are the examples in S3's reference, "Signature Calculations for the
// Authorization Header: Transferring Payload in a Single Chunk".
std::string authorization_of(const aws::Call& call) {
  const aws::Credentials example{"AKIAIOSFODNN7EXAMPLE", Secret("wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY")};
  return aws::signed_headers(call, aws::payload_hash(call.body), {"examplebucket.s3.amazonaws.com", "us-east-1", "s3"},
                             example, aws::parse_time("2013-05-24T00:00:00Z").value())
      .at("authorization");
}

TEST_CASE("signatures are those of AWS's own examples") {
  CHECK(authorization_of({.path = "/test.txt", .headers = {{"range", "bytes=0-9"}}}) ==
        "AWS4-HMAC-SHA256 Credential=AKIAIOSFODNN7EXAMPLE/20130524/us-east-1/s3/aws4_request, "
        "SignedHeaders=host;range;x-amz-content-sha256;x-amz-date, "
        "Signature=f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41");
  CHECK_THAT(authorization_of(
                 {.method = "PUT",
                  .path = "/test$file.text",
                  .headers = {{"date", "Fri, 24 May 2013 00:00:00 GMT"}, {"x-amz-storage-class", "REDUCED_REDUNDANCY"}},
                  .body = "Welcome to Amazon S3."}),
             contains("=98ad721746da40c64f1a55b78f14c238d841ea1380cd77a1b5971af0ece108bd"));
  CHECK_THAT(authorization_of({.query = {{"lifecycle", ""}}}),
             contains("=fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543"));
  CHECK_THAT(authorization_of({.query = {{"prefix", "J"}, {"max-keys", "2"}}}),
             contains("=34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7"));
}

TEST_CASE("a target has all but unreserved characters encoded") {
  CHECK(aws::Call{.path = "/a b/c", .query = {{"token", "x+y/z=*~-_.\xC3\xA9"}}}.target() ==
        "/a%20b/c?token=x%2By%2Fz%3D%2A~-_.%C3%A9");
}

TEST_CASE("a bucket is addressed in the path or before the host") {
  const auto origin = [](std::string region, std::string endpoint, bool path_style) {
    return store::S3Options{
        .bucket = "b-1", .region = std::move(region), .endpoint = std::move(endpoint), .path_style = path_style}
        .origin();
  };
  CHECK(origin("eu-west-1", "", false) == "https://b-1.s3.eu-west-1.amazonaws.com");
  CHECK(origin("cn-north-1", "", true) == "https://s3.cn-north-1.amazonaws.com.cn");
  CHECK(origin("auto", "http://s3.test:9000", false) == "http://b-1.s3.test:9000");
}

TEST_CASE("times are read in each form that servers send") {
  const aws::Time noon = aws::parse_time("2030-01-02T12:00:00Z").value();
  CHECK(aws::compact_time(noon) == "20300102T120000Z");
  CHECK(aws::parse_time("Wed, 02 Jan 2030 12:00:00 GMT") == noon);
  CHECK(aws::parse_time("2030-01-02T12:00:00.25Z") == noon + 250ms);
  CHECK(aws::parse_time("2030-01-02T14:00:00.000000+02:00") == noon);
  CHECK(aws::parse_time("9999-01-02T12:00:00Z") > noon);
  CHECK_FALSE(aws::parse_time("soon"));
}

TEST_CASE("XML is read with its entities, and refused when it is cut off, deep or has a document type") {
  CHECK(aws::Xml::parse(" \n<?xml version=\"1.0\"?><a><b>&#34;x&amp;y&quot;</b></a>").value()["b"].text == "\"x&y\"");
  CHECK(aws::Xml::parse("<a>" + aws::xml_escaped("<&>") + "</a>").value().text == "<&>");
  std::string deep;
  for (int level = 0; level < 100'000; ++level) deep += "<a>";
  for (const std::string& bad :
       {std::string(), std::string("<a><b></b>"), deep, std::string(R"(<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>)")}) {
    CHECK_FALSE(aws::Xml::parse(bad));
  }
}

}  // namespace
}  // namespace space::test
