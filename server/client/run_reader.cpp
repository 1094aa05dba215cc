#include "server/client/run_reader.hpp"

#include <utility>

namespace space::server {
namespace {

Error error_of(const Json& failure) {
  auto [code, cause, remedy] = from_json<wire::Failure>(failure);
  return {std::move(code), std::move(cause), std::move(remedy)};
}

}  // namespace

void RunReader::read(std::string_view bytes) {
  for (size_t end = 0; (end = bytes.find('\n')) != std::string_view::npos; bytes.remove_prefix(end + 1)) {
    take(Json::parse(std::exchange(unread_, {}).append(bytes.substr(0, end))));
  }
  unread_ += bytes;
  if (watcher_) watcher_->caught_up();
}

Json RunReader::finish() {
  if (last_.is_null()) throw Error("unreachable", "the server's reply ended early");
  if (last_["type"] == "error") throw error_of(last_["error"]);
  return std::exchange(last_, {});
}

void RunReader::show_plan() {
  const auto plan = std::exchange(plan_, std::nullopt);
  if (plan && !std::exchange(has_shown_plan_, true)) audience_->show_plan(*plan);
}

std::optional<planner::Tally> RunReader::leave_steps() {
  watcher_.reset();
  return std::exchange(tally_, std::nullopt);
}

void RunReader::take(Json event) {
  const std::string type = event["type"].as_string();
  if (type == "plan") {
    plan_ = event["text"].as_string();
  } else if (type != "heartbeat" && type != "needs") {
    show_plan();
  }
  if (type == "result") {
    audience_->print(event["text"].as_string());
  } else if (type == "note") {
    audience_->tell(event["text"].as_string());
  } else if (type == "failure") {
    audience_->tell_error(error_of(event["failure"]));
  } else if (type == "end" || type == "needs" || type == "error") {
    last_ = std::move(event);
  } else if (type == "steps" && applicant_ != nullptr) {
    tally_.emplace(from_json<std::vector<planner::StepLabel>>(event["steps"]));
    watcher_ = applicant_->watch(tally_->labels());
  } else if (watcher_) {
    take_step(type, event);
  }
}

void RunReader::take_step(const std::string& type, const Json& event) {
  if (type == "steps_ended") {
    leave_steps();
  } else if (type == "started") {
    watcher_->started(from_json<size_t>(event["step"]));
  } else if (type == "progressed") {
    watcher_->progressed(from_json<size_t>(event["step"]), event["text"].as_string());
  } else if (type == "finished") {
    const auto step = from_json<size_t>(event["step"]);
    const auto failure = from_json<std::optional<wire::Failure>>(event["failure"]);
    tally_->finish(step, failure ? &*failure : nullptr);
    watcher_->finished(step, failure ? &*failure : nullptr);
  }
}

}  // namespace space::server
