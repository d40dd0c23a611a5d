#include "formats/onnx/proto/schema.h"

#include <array>

namespace regraft::onnx {

std::optional<Holder> inner_holder(Holder holder, std::uint32_t tag) {
  struct Step {
    Holder outer;
    std::uint32_t tag;
    Holder inner;
  };
  static constexpr std::array kSteps = std::to_array<Step>({
      {Holder::Model, ModelField::Graph, Holder::Graph},
      {Holder::Model, ModelField::TrainingInfo, Holder::Training},
      {Holder::Model, ModelField::Function, Holder::Function},
      {Holder::Training, TrainingField::Initialization, Holder::Graph},
      {Holder::Training, TrainingField::Algorithm, Holder::Graph},
      {Holder::Function, FunctionField::Node, Holder::Node},
      {Holder::Function, FunctionField::AttributeDefault, Holder::Attribute},
      {Holder::Graph, GraphField::Node, Holder::Node},
      {Holder::Graph, GraphField::Initializer, Holder::Tensor},
      {Holder::Graph, GraphField::SparseInitializer, Holder::SparseTensor},
      {Holder::Node, NodeField::Attribute, Holder::Attribute},
      {Holder::Attribute, AttributeField::Tensor, Holder::Tensor},
      {Holder::Attribute, AttributeField::Tensors, Holder::Tensor},
      {Holder::Attribute, AttributeField::Graph, Holder::Graph},
      {Holder::Attribute, AttributeField::Graphs, Holder::Graph},
      {Holder::Attribute, AttributeField::SparseTensor, Holder::SparseTensor},
      {Holder::Attribute, AttributeField::SparseTensors, Holder::SparseTensor},
      {Holder::SparseTensor, SparseField::Values, Holder::Tensor},
      {Holder::SparseTensor, SparseField::Indices, Holder::Tensor},
  });
  for (const Step& step : kSteps) {
    if (step.outer == holder && step.tag == tag) return step.inner;
  }
  return std::nullopt;
}

}  // namespace regraft::onnx
