#include "formats/onnx/signatures.h"

#include <algorithm>
#include <vector>

#include "formats/onnx/dialect.h"
#include "ops/onnx/dims/partial_types.h"
#include "ops/onnx/inference/typing.h"
#include "regraft/error.h"

namespace regraft::onnx {
namespace {

/// `stated`, with the rank and the sizes that it lacks taken from `implied`.
Type completed(Type stated, Type implied) {
  if (!stated.has_rank()) return with_elements_of(implied, stated);
  if (stated.dims().size() != implied.dims().size()) return stated;
  std::vector<Dim> dims(stated.dims().size());
  std::ranges::transform(stated.dims(), implied.dims(), dims.begin(),
                         [](Dim own, Dim other) { return own.is_static() ? own : other; });
  return Type::tensor(stated.dtype(), dims);
}

std::vector<Type> stated_results(const Graph& graph, RegionId region) {
  if (graph.dialect_name() != "onnx") throw Error("this is for ONNX graphs only");
  const Model& model = OnnxDialect::model_of(graph);
  std::vector<Type> parameters;
  for (const NodeId parameter : graph.parameters(region)) {
    // The parameters of a graph that a rule has built are declared, and the file has none of them.
    const ValueId value = graph.output(parameter);
    const Type stated = graph.has_declared_type(value)
                            ? graph.type(value)
                            : model.stated_input(graph, region, parameters.size());
    parameters.push_back(with_elements_of(stated, without_shape(graph.type(value))));
  }
  std::vector<Type> types =
      Trial::results(Typing(graph, model), region, parameters).value_or(std::vector<Type>());
  types.resize(graph.operands(graph.result(region)).size());
  for (std::size_t i = 0; i < types.size(); ++i) {
    types[i] = completed(model.stated_result(graph, region, i), types[i]);
  }
  return types;
}

}  // namespace

void register_signatures(Registry& registry) {
  registry.function("stated_results(graph)",
                    "The types that an ONNX subgraph states for its results, with what follows "
                    "from those that it states for its parameters.",
                    stated_results);
}

}  // namespace regraft::onnx
