#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "agent/archive/marks.hpp"
#include "agent/archive/segments.hpp"

namespace space::agent::archive {

// The archives whose chunks an upload may share. One that is missing, damaged or under another key is passed over.
class Bases {
 public:
  struct Known {
    Place place;  // the index's own
    Index index;  // without the chunks that cannot be shared
  };

  Bases(store::ObjectStore& objects, const std::vector<std::string>& names, const keys::DataKey& key,
        const std::stop_token& stop);

  // For the upload's lease.
  PackNames wanted() const;
  // Once the lease is written: drops each pack that a collection may take, or that is not as it was sent.
  void confirm(const std::stop_token& stop);

  // After that, any thread may call these three.
  const std::vector<std::string>& unfit() const { return unfit_; }
  const Packs& packs() const { return packs_; }
  std::vector<Known> known_for(const Segment& segment, Cipher& cipher, const std::stop_token& stop) const;

 private:
  struct Base {
    Header header;
    Contents contents;
  };

  store::ObjectStore* objects_;
  std::vector<Base> bases_;
  Packs packs_;
  std::vector<std::string> unfit_;
};

}  // namespace space::agent::archive
