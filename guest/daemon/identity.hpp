#pragma once

#include "guest/protocol/messages.hpp"
#include "support/base/fd.hpp"

namespace space::guest {

// What tells one clone from another. /etc/hostname, /etc/hosts and /etc/machine-id are files in memory, mounted over
// the disk's and kept open, so that a new identity takes a few system calls and never waits for a disk or fails on a
// full one.
class Identity {
 public:
  Identity();

  void take(const TakeIdentity& identity) const;
  void name_host(const std::string& hostname) const;

 private:
  void reseed(std::string_view entropy) const;

  Fd random_;
  Fd hostname_;
  Fd hosts_;
  Fd machine_id_;
};

void set_clock(const SetClock& clock);

// Writes the lines that were added to /etc/hosts to the disk, before a halt. It may wait for the disk.
void save_hosts();

}  // namespace space::guest
