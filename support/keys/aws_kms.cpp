#include "support/keys/aws_kms.hpp"

#include <fmt/core.h>

#include "support/base/codec.hpp"
#include "support/crypto/hash.hpp"

namespace space::keys {
namespace {

class AwsKms final : public Wrapper {
 public:
  explicit AwsKms(const KmsOptions& options)
      : key_(options.key),
        service_({"kms", options.region,
                  options.endpoint.empty() ? aws::origin_at_aws("kms", options.region) : options.endpoint, options.ca,
                  options.credentials, options.patience}) {}

  std::string_view service() const override { return "aws_kms"; }

  std::string wrap(const Secret& plain, const Context& context, std::stop_token stop) override {
    return crypto::to_base64(
        ask("Encrypt", {"Plaintext", crypto::to_base64(plain.reveal())}, "CiphertextBlob", context, stop));
  }

  Secret unwrap(const std::string& wrapped, const Context& context, std::stop_token stop) override {
    return Secret(ask("Decrypt", {"CiphertextBlob", wrapped}, "Plaintext", context, stop));
  }

  std::string version_of(std::string_view /*wrapped*/) const override { return ""; }

 private:
  // Decrypt needs no KeyId, but would then open what anyone has wrapped with a key of their own and put in the store.
  std::string ask(const std::string& action, Json::Member input, const char* output, const Context& context,
                  const std::stop_token& stop) const {
    const std::string body =
        Json::object({{"KeyId", key_}, {"EncryptionContext", to_json(context)}, std::move(input)}).dump();
    const auto failure = [&](bool passes, const std::string& cause, const std::string& remedy) {
      return Error(passes ? "key_unreachable" : "key_refused", fmt::format("the KMS key {}: {}", key_, cause), remedy);
    };
    aws::Reply reply;
    try {
      reply = service_.call(
          {.method = "POST",
           .headers = {{"content-type", "application/x-amz-json-1.1"}, {"x-amz-target", "TrentService." + action}},
           .body = body},
          stop);
    } catch (const Error& error) {
      if (error.code() == "cancelled") throw;
      throw failure(error.code() != "no_credentials", error.cause(), error.remedy());
    }
    if (const auto& fault = reply.fault) {
      // With no code, it is not KMS that has answered.
      const bool passes = fault->passes || fault->code.empty();
      if (passes || !fault->remedy.empty()) throw failure(passes, fault->cause, fault->remedy);
      throw failure(false, fault->cause,
                    "nothing is lost: enable the key, and let the agent encrypt and decrypt with it");
    }
    try {
      return crypto::from_base64(Json::parse(reply.body)[output].as_string());
    } catch (const Error&) {
      throw failure(true, "the server's answer is not that of KMS", "check the endpoint");
    }
  }

  std::string key_;
  aws::Service service_;
};

}  // namespace

std::unique_ptr<Wrapper> aws_kms(const KmsOptions& options) { return std::make_unique<AwsKms>(options); }

}  // namespace space::keys
