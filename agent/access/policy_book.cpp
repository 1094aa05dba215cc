#include "agent/access/policy_book.hpp"

#include <algorithm>

#include "agent/access/narrowing.hpp"

namespace space::agent {

void PolicyBook::set_policy(const std::string& id, int64_t generation, Generations along_with, policy::Policy policy) {
  policies_[id] = {std::move(policy), std::move(along_with)};
  set_generation(id, generation);
}

void PolicyBook::set_user(const std::string& id, int64_t generation, std::vector<std::string> policy_ids) {
  users_[id] = std::move(policy_ids);
  set_generation(id, generation);
}

void PolicyBook::set_generation(const std::string& id, int64_t generation) { reached_[id] = generation; }

void PolicyBook::drop(const std::string& id) {
  policies_.erase(id);
  users_.erase(id);
  reached_.erase(id);
}

std::vector<policy::Policy> PolicyBook::policies_of(const std::string& user_id,
                                                    const std::vector<policy::Policy>& had) const {
  std::vector<policy::Policy> chosen;
  const auto user = users_.find(user_id);
  if (user == users_.end()) return chosen;
  const std::vector<std::string>& ids = user->second;
  if (!std::ranges::all_of(ids, [&](const std::string& id) { return policies_.contains(id); })) return chosen;
  bool is_unsettled = false;
  for (const std::string& id : ids) {
    const Entry& entry = policies_.at(id);
    const auto is_awaited = [&](const std::string& other) { return is_behind(other, entry); };
    is_unsettled = is_unsettled || is_awaited(user_id) || std::ranges::any_of(ids, is_awaited);
    chosen.push_back(entry.policy);
  }
  return is_unsettled ? narrowed(had, chosen) : chosen;
}

bool PolicyBook::uses(const std::string& user_id, const std::string& policy_id) const {
  const auto user = users_.find(user_id);
  return user != users_.end() && std::ranges::find(user->second, policy_id) != user->second.end();
}

const policy::Policy* PolicyBook::find_policy(const std::string& id) const {
  const auto found = policies_.find(id);
  return found == policies_.end() ? nullptr : &found->second.policy;
}

std::vector<std::string> PolicyBook::awaited_by(const std::string& policy_id) const {
  std::vector<std::string> awaited;
  const auto found = policies_.find(policy_id);
  if (found == policies_.end()) return awaited;
  for (const auto& [id, generation] : found->second.along_with) {
    if (is_behind(id, found->second)) awaited.push_back(id);
  }
  return awaited;
}

bool PolicyBook::is_behind(const std::string& id, const Entry& waiting) const {
  const auto wanted = waiting.along_with.find(id);
  const auto reached = reached_.find(id);
  return wanted != waiting.along_with.end() && reached != reached_.end() && reached->second < wanted->second;
}

}  // namespace space::agent
