#pragma once

#include <stop_token>
#include <string>
#include <string_view>

#include "support/store/s3_bucket.hpp"

namespace space::store {

// The object appears whole or not at all. An upload that fails is aborted, if the server answers.
void put_in_parts(const S3Bucket& bucket, const std::string& key, std::string_view bytes, const std::stop_token& stop);

// Aborts the uploads below the bucket's prefix that began over a day ago. No listing of objects shows their parts, and
// the server charges for them.
void abort_abandoned_uploads(const S3Bucket& bucket, const std::stop_token& stop);

}  // namespace space::store
