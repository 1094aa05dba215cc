#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "agent/shelf/shelves.hpp"

namespace space::agent {

// A resource that stands for a service outside the node. A spec comes into use only once it has been proven. It is then
// tried again in the background, and a report tells the last result, so that it never waits.
class Watched : public Resource {
 public:
  Watched(Shelves& shelves, std::string fleet, std::string id)
      : shelves_(&shelves), fleet_(std::move(fleet)), id_(std::move(id)) {}

  void reach(const Attempt& attempt) final;
  void remove(const Record& record) final;
  bool wants_tending() final;
  void tend(const Attempt& attempt) final;
  void inspect(const Record& record, wire::ResourceReport& report) final;

 protected:
  Shelves& shelves() const { return *shelves_; }
  const std::string& fleet() const { return fleet_; }

  // Puts a goal's spec in the entry, which is new or as it was last proven.
  virtual void update(ShelfEntry& entry, const Json& spec) const = 0;
  // Throws unless it works. `last` is in use now, if anything is. Unless `thorough`, it may take a short cut.
  virtual void prove(const ShelfEntry& entry, const std::optional<ShelfEntry>& last, bool thorough,
                     const std::stop_token& stop) = 0;
  // Once the entry is in use.
  virtual void settle(const ShelfEntry& /*entry*/, const std::stop_token& /*stop*/) {}

 private:
  using Time = std::chrono::steady_clock::time_point;

  struct Status {
    std::optional<Time> tried;
    std::optional<Time> tried_thoroughly;
    bool looked_at = false;  // since then
    std::optional<wire::Failure> failure;
  };

  void note(const std::optional<wire::Failure>& failure, bool thorough);

  Shelves* shelves_;
  std::string fleet_;
  std::string id_;
  Guarded<Status> status_;
};

}  // namespace space::agent
