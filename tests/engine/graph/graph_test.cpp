// The graph as BGL sees it, and the engine on graphs of extreme shapes.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <boost/graph/depth_first_search.hpp>
#include <boost/graph/graph_concepts.hpp>
#include <boost/graph/reverse_graph.hpp>
#include <boost/graph/topological_sort.hpp>

#include "api/access.h"
#include "engine/analysis/invariants.h"
#include "engine/graph/graph_editor.h"
#include "regraft/bgl_views.h"

namespace regraft {
namespace {

BOOST_CONCEPT_ASSERT((boost::BidirectionalGraphConcept<Graph>));
BOOST_CONCEPT_ASSERT((boost::VertexListGraphConcept<Graph>));
BOOST_CONCEPT_ASSERT((boost::BidirectionalGraphConcept<RegionView>));
BOOST_CONCEPT_ASSERT((boost::VertexListGraphConcept<RegionView>));
BOOST_CONCEPT_ASSERT((boost::BidirectionalGraphConcept<CallGraph>));
BOOST_CONCEPT_ASSERT((boost::VertexListGraphConcept<CallGraph>));

Model module_of(const std::string& instructions) {
  return Model::from_bytes(
      fmt::format("HloModule m\nENTRY e {{\nv0 = f32[] parameter(0)\n{}}}\n", instructions),
      {.format = "hlo"});
}

Report apply(Model& model, const char* clauses) {
  return model.apply(Rules::parse(fmt::format("dialect hlo rule r {{ {} }}", clauses)));
}

bool is_in_order(const Graph& graph) {
  NodeId previous;
  for (const NodeId node : graph.nodes(graph.main_region())) {
    if (previous && !graph.precedes(previous, node)) return false;
    for (auto [edge, end] = in_edges(node, graph); edge != end; ++edge) {
      if (!graph.precedes(source(*edge, graph), node)) return false;
    }
    previous = node;
  }
  return true;
}

struct NameCollector : boost::default_dfs_visitor {
  template <class AnyGraph>
  void finish_vertex(NodeId node, const AnyGraph& /*graph*/) const {
    *names += graph->label(node) + " ";
  }

  const Graph* graph = nullptr;
  std::string* names = nullptr;
};

TEST(Bgl, ReverseSearchFollowsDataAndControlEdges) {
  const Model model = module_of(R"(
    a = f32[] negate(v0)
    b = f32[] sine(v0)
    apart = f32[] cosine(v0)
    ROOT c = f32[] add(a, a), control-predecessors={b}
  )");
  const Graph& graph = api::Access::graph(model);
  const NodeId root = graph.producer(graph.operand(graph.result(graph.main_region()), 0));
  EXPECT_EQ(in_degree(root, graph), 3);
  EXPECT_EQ(out_degree(graph.nodes(graph.main_region()).front(), graph), 3);

  std::string names;
  std::vector<boost::default_color_type> colors(num_vertices(graph));
  boost::depth_first_visit(
      boost::make_reverse_graph(graph), root, NameCollector{{}, &graph, &names},
      boost::make_iterator_property_map(colors.begin(), get(boost::vertex_index, graph)));
  EXPECT_EQ(names, "v0 a b c ");
}

template <class View>
auto sorted(const View& view) {
  std::vector<typename boost::graph_traits<View>::vertex_descriptor> order;
  boost::topological_sort(view, std::back_inserter(order));
  return order;
}

TEST(Bgl, ARegionShowsControlEdgesAndBackEdgesOnlyIfAsked) {
  const Model model = Model::from_bytes(R"(
    node { name: "x" op: "Placeholder" }
    node { name: "merge" op: "Merge" input: ["x", "next"] attr { key: "N" value { i: 2 } } }
    node { name: "next" op: "NextIteration" input: ["merge", "^x"] })",
                                        {.format = "pbtxt"});
  const Graph& graph = api::Access::graph(model);
  const RegionId region = graph.main_region();
  const NodeId x = graph.nodes(region).front();
  EXPECT_EQ(out_degree(x, RegionView(graph, region)), 2);
  EXPECT_EQ(out_degree(x, RegionView(graph, region, {.control = false})), 1);
  EXPECT_EQ(sorted(RegionView(graph, region)).size(), 4);
  EXPECT_THROW(sorted(RegionView(graph, region, {.back = true})), boost::not_a_dag);
}

TEST(Bgl, ASubgraphsReadEndsAtItsHolder) {
  const Model model = Model::from_bytes(R"(
    g (bool c, float[2] x) => (float[2] y) {
      y = If(c) <then_branch = yes () => (float[2] a) { a = Relu(x) },
                 else_branch = no () => (float[2] b) { b = Neg(x) }>
    })",
                                        {.format = "onnxtxt"});
  const Graph& graph = api::Access::graph(model);
  const RegionView view(graph, graph.main_region());
  const NodeId x = graph.parameters(graph.main_region())[1];
  const NodeId holder = graph.producer(graph.operand(graph.result(graph.main_region()), 0));
  EXPECT_EQ(target(*out_edges(x, view).first, view), holder);
  EXPECT_EQ(in_degree(holder, view), 3);

  const RegionId branch = graph.calls(holder)[0].region;
  EXPECT_EQ(in_degree(graph.nodes(branch).front(), RegionView(graph, branch)), 0);
  EXPECT_EQ(in_degree(branch, CallGraph(graph)), 1);
  EXPECT_EQ(sorted(CallGraph(graph)).back(), graph.main_region());
}

TEST(Invariants, ABrokenGraphIsNamed) {
  const auto fault_after = [](auto edit) -> std::string {
    const Model model = module_of("a = f32[] negate(v0) ROOT b = f32[] sine(a)\n");
    Graph& graph = api::Access::graph(model);
    GraphEditor editor(graph);
    edit(editor, graph, editor.next(graph.nodes(graph.main_region()).front()));
    try {
      check_invariants(graph);
    } catch (const std::logic_error& fault) {
      return fault.what();
    }
    return "";
  };
  EXPECT_EQ(fault_after([](GraphEditor&, const Graph&, NodeId) {}), "");
  EXPECT_EQ(fault_after([](GraphEditor& editor, const Graph&, NodeId a) {
              editor.unlink(a);
              editor.link(a, NodeId());
            }),
            "b stands before one of its inputs");
  EXPECT_EQ(fault_after([](GraphEditor& editor, const Graph& graph, NodeId a) {
              editor.unlink(graph.operands(a)[0]);
            }),
            "a reads a value that is gone, or does not know of it");
}

TEST(Positions, SurviveManyInsertionsAtOneSpot) {
  const Model model = module_of("ROOT last = f32[] negate(v0)\n");
  Graph& graph = api::Access::graph(model);
  GraphEditor editor(graph);
  const NodeId first = graph.nodes(graph.main_region()).front();
  for (int i = 0; i < 100'000; ++i) {
    editor.link(editor.add_draft(graph.main_region(), {}, {}, NodeId()), editor.next(first));
  }
  EXPECT_TRUE(is_in_order(graph));
}

TEST(Scale, AChainOfAMillionNodesCollapses) {
  constexpr int kLength = 1'000'000;
  std::string text;
  for (int i = 0; i < kLength; ++i) text += fmt::format("v{} = f32[] negate(v{})\n", i + 1, i);
  Model model = module_of(text);
  EXPECT_EQ(apply(model, "match Negate(Negate(x)) rewrite x").rules[0].applied, kLength / 2);
  EXPECT_EQ(api::Access::graph(model).node_count(), 1);
}

TEST(Scale, RemovingALongChainDoesNotRecurse) {
  constexpr int kLength = 200'000;
  std::string text;
  for (int i = 0; i < kLength; ++i) text += fmt::format("v{} = f32[] sine(v{})\n", i + 1, i);
  Model model = module_of(text + fmt::format("ROOT r = f32[] add(v0, v{})\n", kLength));
  EXPECT_EQ(apply(model, "match Add(Parameter() as p, _) rewrite Negate(p)").nodes_after, 2);
}

TEST(Scale, EachUserOfOneValueIsRewritten) {
  constexpr int kUsers = 100'000;
  std::string text = "hub = f32[] negate(v0)\n";
  for (int i = 0; i < kUsers; ++i) text += fmt::format("u{} = f32[] sine(hub)\n", i);
  Model model = module_of(text);
  const Report report = apply(model, "match Sin(Negate(x)) rewrite Negate(Sin(x))");
  EXPECT_EQ(report.rules[0].applied, kUsers);
  EXPECT_EQ(report.nodes_after, 2 * kUsers + 1);
  EXPECT_TRUE(is_in_order(api::Access::graph(model)));
}

TEST(Scale, EdgesAgainstTheOrderMoveFewNodes) {
  constexpr int kPairs = 50'000;
  std::string text;
  for (int i = 0; i < kPairs; ++i) {
    text += fmt::format("s{0} = f32[] sine(v{0})\nc{0} = f32[] cosine(v{0})\n", i);
    text += fmt::format("v{1} = f32[] add(s{0}, c{0})\n", i, i + 1);
  }
  Model model = module_of(text);
  const Report report = apply(model, "match Sin(x) as s match Cos(x) as c order c before s");
  EXPECT_EQ(report.rules[0].applied, kPairs);
  EXPECT_TRUE(is_in_order(api::Access::graph(model)));
}

}  // namespace
}  // namespace regraft
