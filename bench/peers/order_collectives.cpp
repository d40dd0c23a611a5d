// Times TensorFlow's own pass on a binary GraphDef, and prints the control edges that it adds.

#include <ctime>
#include <fstream>
#include <iostream>

#include "tensorflow/core/common_runtime/graph_constructor.h"
#include "tensorflow/core/graph/collective_order.h"

int main(int /*argc*/, char** argv) {
  std::ifstream file(argv[1], std::ios::binary);
  tensorflow::GraphDef definition;
  if (!definition.ParseFromIstream(&file)) return 1;
  tensorflow::Graph graph(tensorflow::OpRegistry::Global());
  TF_CHECK_OK(tensorflow::ConvertGraphDefToGraph({}, definition, &graph));

  const std::clock_t start = std::clock();
  TF_CHECK_OK(tensorflow::OrderCollectives(&graph, tensorflow::GraphCollectiveOrder::kEdges));
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;

  std::cout << R"({"seconds": )" << seconds << R"(, "edges": [)";
  const char* separator = "";
  for (const tensorflow::Edge* const edge : graph.edges()) {
    if (!edge->IsControlEdge() || !edge->src()->IsOp() || !edge->dst()->IsOp()) continue;
    std::cout << separator << "[\"" << edge->src()->name() << "\", \"" << edge->dst()->name()
              << "\"]";
    separator = ", ";
  }
  std::cout << "]}\n";
}
