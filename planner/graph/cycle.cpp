#include "planner/graph/cycle.hpp"

#include <algorithm>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/depth_first_search.hpp>
#include <boost/graph/strong_components.hpp>

#include "planner/diff/lookup.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

using Graph = boost::compressed_sparse_row_graph<boost::directedS>;

// Follows the search's path. An edge back into that path closes a cycle.
class CycleFinder : public boost::default_dfs_visitor {
 public:
  explicit CycleFinder(std::vector<size_t>& cycle) : cycle_(&cycle) {}

  void discover_vertex(size_t vertex, const Graph& /*graph*/) { path_.push_back(vertex); }
  void finish_vertex(size_t /*vertex*/, const Graph& /*graph*/) { path_.pop_back(); }
  void back_edge(Graph::edge_descriptor edge, const Graph& graph) {
    if (!cycle_->empty()) return;
    cycle_->assign(std::ranges::find(path_, boost::target(edge, graph)), path_.end());
    cycle_->push_back(boost::target(edge, graph));
  }

 private:
  std::vector<size_t> path_;
  std::vector<size_t>* cycle_;
};

}  // namespace

void check_acyclic(size_t vertices, const std::vector<Edge>& edges, const std::function<std::string(size_t)>& name_of) {
  const Graph graph(boost::edges_are_unsorted_multi_pass, edges.begin(), edges.end(), vertices);
  std::vector<size_t> cycle;
  boost::depth_first_search(graph, boost::visitor(CycleFinder(cycle)));
  if (cycle.empty()) return;
  std::vector<std::string> names;
  names.reserve(cycle.size());
  for (const size_t vertex : cycle) names.push_back(name_of(vertex));
  throw Error("cycle", "there is a cycle, in which each needs the next: " + join(names, " -> "),
              "remove one of these references");
}

void add_where_acyclic(size_t vertices, std::vector<Edge>& edges, const std::vector<Edge>& wishes) {
  if (wishes.empty()) return;
  std::vector<Edge> all = edges;
  all.insert(all.end(), wishes.begin(), wishes.end());
  const Graph graph(boost::edges_are_unsorted_multi_pass, all.begin(), all.end(), vertices);
  std::vector<size_t> component(vertices);
  boost::strong_components(
      graph, boost::make_iterator_property_map(component.begin(), boost::get(boost::vertex_index, graph)));
  for (const Edge& wish : wishes) {
    if (component[wish.first] != component[wish.second]) edges.push_back(wish);
  }
}

std::vector<Edge> checked_edges(std::span<const providers::Resource> resources) {
  std::vector<Edge> edges;
  for (size_t user = 0; user < resources.size(); ++user) {
    for (const providers::Address& used : resources[user].uses) edges.emplace_back(user, index_of(resources, used));
    for (const providers::Address& earlier : resources[user].depends_on) {
      edges.emplace_back(user, index_of(resources, earlier));
    }
  }
  check_acyclic(resources.size(), edges, [&](size_t index) { return resources[index].address.text(); });
  return edges;
}

}  // namespace space::planner
