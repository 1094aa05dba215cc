#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "support/store/aws/xml.hpp"
#include "support/store/s3_store.hpp"

namespace space::store {

// The calls on one bucket, with the errors of an ObjectStore. Any thread may call it.
class S3Bucket {
 public:
  explicit S3Bucket(const S3Options& options);

  const S3Options& options() const { return options_; }
  // For a call on the bucket itself, or on the object with this key.
  std::string path(const std::string& key = {}) const;

  // These two return a reply that has a fault too.
  aws::Reply send(const aws::Call& call, const std::stop_token& stop) const;
  aws::Reply fetch(const aws::Call& call, size_t expected, const std::stop_token& stop) const;

  // Throws its fault, if it has one.
  void check(const aws::Reply& reply) const;
  // The same, and also unless it is a whole document with this root.
  aws::Xml document(const aws::Reply& reply, std::string_view root) const;
  // For a reply that S3 would not give.
  Error strange(std::string_view what) const;

 private:
  aws::Reply translating_errors(const std::function<aws::Reply()>& call) const;

  S3Options options_;
  std::string name_;
  aws::Service service_;
};

}  // namespace space::store
