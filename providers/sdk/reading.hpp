#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "providers/sdk/provider.hpp"
#include "providers/sdk/value.hpp"
#include "support/base/diagnostic.hpp"

namespace space::providers {

// What a schema may ask of the fleet around it, while one resource is being read.
class Reading {
 public:
  virtual ~Reading() = default;

  virtual const Address& address() const = 0;
  virtual void error(const Mistake& mistake) = 0;
  virtual void warn(const Mistake& mistake) = 0;

  // Makes an edge to the resource with that name, or from that expression, and reads it first. If there is none, or it
  // leads back here, it reports that and returns nothing.
  virtual std::optional<Address> use(std::string_view kind, const Value& name) = 0;
  // The attributes of a resource that use() gave. Null if it has mistakes.
  virtual const Json& attributes_of(const Address& address) const = 0;
  // True once in a fleet for each `check`, so that 10,000 like resources do not repeat costly work.
  virtual bool first_time(const std::string& check) = 0;
  // Adds to Resource::places. The first place of a part stays.
  virtual void note_place(std::string part, Span span) = 0;
  // A registry's image with the digest that the lock file pins, if it pins one. Throws Error.
  virtual std::string pinned_image(const std::string& reference) = 0;

  // Finds a path from the file that `where` is written in. Throws "bad_path" if it is missing or leaves the repository.
  virtual std::filesystem::path local_path(const Value& where, std::string_view path) = 0;
  // The folder of the file that `where` is written in, as plans name it: from the fleet's folder.
  virtual std::filesystem::path folder_of(const Value& where) const = 0;
  // Makes a file that local_path() found an upload of this resource, and returns its digest.
  virtual std::string upload(const std::filesystem::path& file) = 0;
  // The same for a file whose digest is known.
  virtual void upload(Upload known) = 0;
};

}  // namespace space::providers
