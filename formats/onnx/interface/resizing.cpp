#include "formats/onnx/interface/resizing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "engine/graph/graph_internals.h"
#include "formats/interface_names.h"
#include "ops/onnx/dims/dim_names.h"
#include "ops/onnx/inference/inference.h"
#include "regraft/error.h"

namespace regraft::onnx {
namespace {

/// Also reaches the tensors in a container.
Type map_dims(Type type, const std::function<Dim(Dim)>& function) {
  if (!type.elements().empty()) {
    std::vector<Type> elements(type.elements().begin(), type.elements().end());
    for (Type& element : elements) element = map_dims(element, function);
    return Type::container(type.container_name(), elements);
  }
  if (!type.has_rank()) return type;
  std::vector<Dim> dims(type.dims().size());
  std::ranges::transform(type.dims(), dims.begin(), function);
  return Type::tensor(type.dtype(), dims);
}

std::vector<NodeId> invalid_nodes(const Graph& graph, const Model& model) {
  std::vector<NodeId> nodes;
  const Typing typing(graph, model);
  for (const NodeId node : graph.nodes(graph.main_region())) {
    if (!graph.is_hidden(node) && infer_node(typing, node).is_invalid) nodes.push_back(node);
  }
  return nodes;
}

}  // namespace

Resizing::Resizing(Signature& signature, const InterfaceEdits& edits)
    : signature_(signature), graph_(signature.graph()), edits_(edits) {
  for (const auto& [name, size] : edits.dims) {
    if (size < 0) throw Error(fmt::format("the dim '{}' cannot be {}", name, size));
    pin(name, size);
  }
  for (const NodeId node : invalid_nodes(graph_, signature.model())) invalid_before_.insert(node);
}

void Resizing::pin(std::string_view name, std::int64_t size) {
  const std::int64_t first = sizes_.emplace(name, size).first->second;
  if (first == size) return;
  throw Error(fmt::format("the dim '{}' cannot be both {} and {}: dims of one name have one size",
                          name, first, size));
}

void Resizing::resize_inputs() {
  for (const Entry& input : signature_.inputs) {
    input_names_.push_back(graph_.name(input.value));
    map_dims(input.type, [&](Dim dim) {
      if (dim.is_named()) dim_names_.insert(dim.name().str());
      return dim;
    });
  }
  for (Entry& input : signature_.inputs) {
    for (const auto& [name, dims] : edits_.shapes) {
      if (name == graph_.name(input.value)) reshape(input, dims);
    }
  }
  for (Entry& input : signature_.inputs) {
    const Type before =
        std::exchange(input.type, map_dims(input.type, [this](Dim dim) { return pinned(dim); }));
    if (input.type != before) check_default(input);
  }
  signature_.retype();
}

void Resizing::reshape(Entry& input, std::span<const Dim> dims) {
  const Type stated = input.type;
  if (!stated.is_tensor() || (stated.has_rank() && stated.dims().size() != dims.size())) {
    throw Error(fmt::format("the input '{}' is {}, and cannot have a shape of rank {}",
                            graph_.name(input.value), to_string(stated), dims.size()));
  }
  for (std::size_t i = 0; i < stated.dims().size(); ++i) {
    const Dim old = stated.dims()[i];
    if (old.is_named() && dims[i].is_static()) {
      // A name that inference does not believe, such as "?", ties no other dim to this one.
      const bool ties = signature_.model().input_dims.contains(old.name());
      if (ties || sizes_.contains(old.name().str())) pin(old.name().str(), dims[i].size());
    } else if (!old.is_unknown() && old != dims[i] && old != pinned(dims[i])) {
      overrules_ = true;
    }
  }
  for (const Dim dim : dims) {
    if (dim.is_named()) dim_names_.insert(dim.name().str());
  }
  input.type = Type::tensor(stated.dtype(), dims);
  check_default(input);
}

void Resizing::check_default(const Entry& input) const {
  const Datum preset = graph_.attribute(graph_.producer(input.value), Symbol("default"));
  if (!preset.is(Datum::Kind::Tensor)) return;
  if (!provably_different(preset.as_tensor().type(), input.type)) return;
  throw Error(fmt::format("the input '{}' cannot be {}, since its default is {}",
                          graph_.name(input.value), to_string(input.type),
                          to_string(preset.as_tensor().type())));
}

Dim Resizing::pinned(Dim dim) {
  if (!dim.is_named()) return dim;
  if (const auto size = sizes_.find(dim.name().str()); size != sizes_.end()) return size->second;
  const auto formula = DimFormula::read(dim.name().str(), sizes_);
  // "batch-size" is arithmetic only if both words are dims.
  const auto is_dim = [&](std::string_view name) {
    return dim_names_.contains(name) || sizes_.contains(name);
  };
  if (!formula || formula->names.empty() || !std::ranges::all_of(formula->names, is_dim)) {
    return dim;
  }
  dim_names_.insert(formula->names.begin(), formula->names.end());
  return formula->size ? Dim(*formula->size) : Dim::named(Symbol(formula->text));
}

Dim Resizing::restated(Dim stated, Dim inferred) {
  if (inferred.is_static()) return inferred;
  const Dim claim = pinned(stated);
  if (inferred.is_unknown() || is_named_after_value(inferred)) return overrules_ ? Dim() : claim;
  if (claim == stated && !overrules_) return stated;
  const std::string_view name = inferred.name().str();
  return name.starts_with(kFormulaMark) ? Dim::named(Symbol(name.substr(1))) : inferred;
}

Type Resizing::restated(Type stated, Type inferred) {
  if (!stated.is_tensor() || !inferred.has_rank()) {
    return map_dims(stated, [this](Dim dim) { return restated(dim, Dim()); });
  }
  std::vector<Dim> dims(inferred.dims().size());
  const bool has_same_rank = stated.has_rank() && stated.dims().size() == dims.size();
  for (std::size_t i = 0; i < dims.size(); ++i) {
    dims[i] = restated(has_same_rank ? stated.dims()[i] : Dim(), inferred.dims()[i]);
  }
  return Type::tensor(stated.dtype(), dims);
}

void Resizing::refuse_unused_edits() const {
  for (const auto& [name, size] : edits_.dims) {
    if (dim_names_.contains(name)) continue;
    const std::vector<std::string_view> names(dim_names_.begin(), dim_names_.end());
    throw Error(fmt::format("no input has a dim named '{}'{}", name, offer(name, names)));
  }
  for (const auto& [name, dims] : edits_.shapes) {
    if (std::ranges::count(input_names_, name) != 0) continue;
    throw Error(fmt::format("no input is named '{}'{}", name, offer(name, input_names_)));
  }
}

void Resizing::refuse_invalid_nodes() const {
  for (const NodeId node : invalid_nodes(graph_, signature_.model())) {
    if (invalid_before_.contains(node)) continue;
    std::vector<std::string> types;
    for (const UseId use : graph_.operands(node)) {
      if (graph_.value(use)) types.push_back(to_string(graph_.type(graph_.value(use))));
    }
    throw Error(fmt::format("the model contradicts these sizes: {} '{}' cannot take {}",
                            graph_.op(node).str(), graph_.label(node), fmt::join(types, " and ")));
  }
}

void Resizing::finish() {
  refuse_unused_edits();
  refuse_invalid_nodes();
  for (std::vector<Entry>* const entries : {&signature_.outputs, &signature_.descriptions}) {
    for (Entry& entry : *entries) entry.type = restated(entry.type, graph_.type(entry.value));
  }
}

}  // namespace regraft::onnx
