#include "planner/installation/key_listing.hpp"

#include <fmt/core.h>

#include "providers/key/key.hpp"
#include "support/base/error.hpp"
#include "support/keys/envelope.hpp"

namespace space::planner {
namespace {

std::string address_of(const FleetState& state, const wire::CredentialKey& key) {
  for (const Record& record : state.records) {
    if (record.address.kind != providers::kKeyKind || providers::key_of(record.attributes).name() != key.key.name()) {
      continue;
    }
    return record.address.text();
  }
  return "";
}

// As the key is after `work`, which may fail for the key's own reasons.
wire::DataKeyReport report_after(const FleetState& state, const wire::CredentialKey& key,
                                 const std::function<void()>& work) {
  wire::DataKeyReport report{
      .id = key.id, .place = "credentials", .key = address_of(state, key), .wrapped_by = key.key.name()};
  const auto describe = [&] {
    const keys::Envelope envelope = keys::Envelope::parse(key.envelope);
    report.version = envelope.version;
    report.created_at = envelope.created_at;
    report.wrapped_at = envelope.wrapped_at;
  };
  try {
    describe();
    work();
    describe();
  } catch (const Error& error) {
    if (!error.code().starts_with("key_") && error.code() != "not_permitted") throw;
    report.status = error.code() == "key_unreachable" ? wire::KeyStatus::kUnreachable : wire::KeyStatus::kRefused;
    report.problem = error.cause();
  }
  return report;
}

}  // namespace

void list_credential_keys(Session& session, const FleetState& state, const wire::ShelvesClient& node,
                          wire::KeyListing& listing) {
  std::vector<wire::CredentialKey> keys;
  session.read([&](const Query& query) { keys = stored_keys(query, state.fleet); });
  for (const wire::CredentialKey& key : keys) {
    listing.data_keys.push_back(report_after(state, key, [&] { node.unwrap(key); }));
  }
}

void rewrap_credential_keys(Store& store, const FleetState& state, const wire::ShelvesClient& node,
                            const std::string& address, wire::KeyListing& listing) {
  for (wire::CredentialKey& key : stored_keys(store.query(), state.fleet)) {
    if (!address.empty() && address_of(state, key) != address) continue;
    wire::DataKeyReport& report = listing.data_keys.emplace_back(
        report_after(state, key, [&] { key.envelope = node.wrap(key, node.unwrap(key)); }));
    report.rewrapped = report.status == wire::KeyStatus::kReadable;
    if (!report.rewrapped) {
      listing.problems.push_back(fmt::format("credentials: the data key {}: {}", key.id, report.problem));
      continue;
    }
    save_key(store.query(), key);
    store.note_change();
  }
}

}  // namespace space::planner
