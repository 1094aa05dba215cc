#include "support/store/s3_bucket.hpp"

#include <fmt/core.h>

#include "support/store/names.hpp"

namespace space::store {

std::string S3Options::origin() const {
  std::string server = endpoint.empty() ? aws::origin_at_aws("s3", region) : endpoint;
  return path_style ? server : server.insert(server.find("//") + 2, bucket + '.');
}

S3Bucket::S3Bucket(const S3Options& options)
    : options_(options),
      name_("the bucket " + options.bucket),
      service_({"s3", options.region, options.origin(), options.ca, options.credentials, options.patience}) {}

std::string S3Bucket::path(const std::string& key) const {
  if (!options_.path_style) return '/' + key;
  return key.empty() ? '/' + options_.bucket : fmt::format("/{}/{}", options_.bucket, key);
}

aws::Reply S3Bucket::send(const aws::Call& call, const std::stop_token& stop) const {
  return translating_errors([&] { return service_.call(call, stop); });
}

aws::Reply S3Bucket::fetch(const aws::Call& call, size_t expected, const std::stop_token& stop) const {
  return translating_errors([&] { return service_.fetch(call, expected, kLargestRead, stop); });
}

void S3Bucket::check(const aws::Reply& reply) const {
  if (!reply.fault) return;
  const aws::Fault& fault = *reply.fault;
  const std::string cause = fmt::format("{}: {}", name_, fault.cause);
  if (reply.status == 507 || fault.code.find("Quota") != std::string::npos) {
    throw Error("no_space", cause, "make room on the server, or raise the bucket's quota");
  }
  if (fault.passes) throw Error("store_unreachable", cause, "nothing is lost: try again once the server is well");
  std::string remedy = fault.remedy;
  if (fault.code == "NoSuchBucket") remedy = "make the bucket, or check its name and `addressing`";
  if (fault.code == "AccessDenied") remedy = "let the agent's AWS credentials put, get, list and delete its objects";
  if (remedy.empty() && fault.code.empty()) remedy = "check that the endpoint is the server's S3 port";
  throw Error("store_refused", cause, remedy);
}

aws::Xml S3Bucket::document(const aws::Reply& reply, std::string_view root) const {
  check(reply);
  std::optional<aws::Xml> parsed = aws::Xml::parse(reply.body);
  if (!parsed || parsed->name != root) throw strange(fmt::format("is no {}", root));
  return std::move(*parsed);
}

Error S3Bucket::strange(std::string_view what) const {
  return {"store_unreachable", fmt::format("{}: the server's reply {}", name_, what),
          "check that the endpoint is the server's S3 port, and what stands between"};
}

aws::Reply S3Bucket::translating_errors(const std::function<aws::Reply()>& call) const {
  try {
    return call();
  } catch (const Error& error) {
    if (error.code() == "cancelled" || error.code() == "too_large") throw;
    throw Error(error.code() == "unreachable" ? "store_unreachable" : "store_refused",
                fmt::format("{}: {}", name_, error.cause()), error.remedy());
  }
}

}  // namespace space::store
