#include "cli/installation/applying.hpp"

#include "cli/installation/sources.hpp"
#include "planner/run/values.hpp"

namespace space::cli {

void apply_operator_file(Delivery& delivery, const planner::OperatorFile& file) {
  const std::vector<Sourced> sourced = read_operator_sources(file);
  std::vector<std::string> news;
  delivery.change([&](planner::Store& store) { planner::store_operator_file(store, file, sourced, news); });
  tell_some(news);
  delivery.send_all();
}

}  // namespace space::cli
