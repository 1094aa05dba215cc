#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "support/crypto/sealing.hpp"
#include "support/keys/wrapper.hpp"

// A key file has a key of 64 hexadecimal digits on each line, the newest last. A comment starts with "#".
namespace space::keys {

// At least one, oldest first. Throws "bad_key", which names `place` and the line, and quotes nothing.
std::vector<crypto::SealingKey> parse_key_lines(const std::vector<std::string>& lines, const std::string& place);

// Throws as a Wrapper does. To take the file away is to revoke its keys.
std::vector<crypto::SealingKey> read_key_file(const std::filesystem::path& path);

// It reads the file at each call.
std::unique_ptr<Wrapper> key_file(const std::filesystem::path& path);

}  // namespace space::keys
