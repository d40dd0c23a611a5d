#include "formats/tf/dialect.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "engine/graph/graph_internals.h"
#include "engine/support/source.h"
#include "formats/tf/functions.h"
#include "formats/tf/inlining.h"
#include "formats/tf/proto/attributes.h"
#include "formats/tf/signature.h"

namespace regraft::tf {
namespace {

struct Symbols {
  Symbol const_op{"Const"};
  Symbol merge{"Merge"};
  Symbol ref_merge{"RefMerge"};
  Symbol next{"NextIteration"};
  Symbol ref_next{"RefNextIteration"};
  Symbol placeholder{"Placeholder"};
  Symbol dtype{"dtype"};
  Symbol value{"value"};
  Symbol shape{"shape"};
  Symbol output_shapes{"_output_shapes"};
  Symbol must_compile{"_XlaMustCompile"};
  // Facts of the op table.
  Symbol fed{"fed"};
  Symbol flow{"flow"};
  Symbol overwrites{"overwrites"};
  Datum lazy{"lazy"};
};

const Symbols& symbols() {
  static const Symbols all;
  return all;
}

bool is_placeholder_op(const Graph& graph, NodeId node) {
  return !graph.fact(node, symbols().fed).is_none();
}

/// Whether it only names state, as a variable or a table does, so that running it changes nothing.
bool is_handle(const Graph& graph, NodeId node) {
  const OpInfo* const op = graph.op_info(graph.op(node));
  return op != nullptr && op->operands.empty() && !op->outputs.empty() &&
         graph.calls(node).empty() &&
         (op->outputs[0].ref || op->outputs[0].dtype == dtype_named("resource"));
}

void check_functions_exist(const Graph& graph, Symbol attribute, const Datum& value) {
  // What the file has may name a function that is registered elsewhere.
  if (value.spelling()) return;
  if (value.is(Datum::Kind::List)) {
    for (const Datum& element : value.as_list()) check_functions_exist(graph, attribute, element);
  }
  if (!value.is(Datum::Kind::Function)) return;
  const FunctionRef& function = value.as_function();
  for (const Attribute& inner : function.attributes) {
    check_functions_exist(graph, attribute, inner.value);
  }
  if (function.name.empty() || graph.find_function(function.name) ||
      graph.op_info(Symbol(function.name)) != nullptr) {
    return;
  }
  std::vector<std::string_view> names;
  for (const RegionId region : graph.regions()) names.push_back(graph.name(region));
  throw Error(fmt::format("attribute {}: the library has no function '{}'{}", attribute.str(),
                          function.name, suggest(function.name, names)));
}

/// By the op's `subgraphs` fact, which gives the operands and outputs that each callee has.
void check_signatures(const Graph& graph, const Model& model, NodeId node) {
  static const Symbol kSubgraphs("subgraphs");
  const Datum subgraphs = graph.fact(node, kSubgraphs);
  if (!subgraphs.is(Datum::Kind::List)) return;
  for (const Datum& subgraph : subgraphs.as_list()) {
    const List& parts = subgraph.as_list();
    if (parts.size() < 4 || !parts[1].is(Datum::Kind::Function)) continue;
    const auto found = model.functions.find(Symbol(parts[1].as_function().name));
    if (found == model.functions.end()) continue;
    const auto fits = [&](const std::vector<Port>& ports, const Datum& positions, auto value_at) {
      return std::ranges::any_of(ports, &Port::variadic) ||
             std::ranges::equal(ports, positions.as_list(), [&](const Port& port, const Datum& i) {
               const DType dtype = i.is_none() ? DType::Unknown : graph.dtype(value_at(i.as_int()));
               return port.dtype == DType::Unknown || dtype == DType::Unknown ||
                      dtype == port.dtype;
             });
    };
    const OpInfo& callee = found->second;
    if (!fits(callee.operands, parts[2], [&](std::size_t i) { return graph.operand(node, i); }) ||
        !fits(callee.outputs, parts[3], [&](std::size_t i) { return graph.output(node, i); })) {
      throw Skip(fmt::format("the arguments or results of function '{}' do not fit {}",
                             callee.name.str(), graph.label(node)));
    }
  }
}

}  // namespace

Attributes TfDialect::decode_attributes(const Graph& graph, NodeId node) const {
  try {
    return tf::decode_attributes(graph, GraphInternals(graph).source(node), node_def::kAttr);
  } catch (const Error& error) {
    throw Error(fmt::format("in the attributes of node '{}': {}", graph.label(node), error.what()));
  }
}

std::optional<Type> TfDialect::declared_type(const Graph& graph, ValueId value) const {
  return inference_.declared_type(graph, value);
}

std::vector<Type> TfDialect::infer_types(const Graph& graph, NodeId node) const {
  return inference_.types(graph, node);
}

bool TfDialect::needs_operand_types(const Graph& graph, NodeId node) const {
  return reads_operand_types(graph, node);
}

DType TfDialect::own_dtype(const Graph& graph, ValueId value) const {
  return inference_.dtype(graph, value);
}

Datum TfDialect::shape_value(const Graph& graph, ValueId value) const {
  return inference_.elements(graph, value);
}

std::optional<Tensor> TfDialect::constant(const Graph& graph, ValueId value) const {
  const NodeId node = graph.producer(value);
  if (graph.op(node) != symbols().const_op || model_.is_fed(graph, node)) return std::nullopt;
  const Datum tensor = graph.attribute(node, symbols().value);
  if (!tensor.is(Datum::Kind::Tensor)) return std::nullopt;
  return tensor.as_tensor();
}

std::optional<bool> TfDialect::has_side_effects(const Graph& graph, NodeId node) const {
  if (model_.is_fed(graph, node) || !graph.fact(node, symbols().overwrites).is_none()) return true;
  const auto function = model_.functions.find(graph.op(node));
  if (function == model_.functions.end()) return std::nullopt;
  return !function->second.pure;
}

bool TfDialect::is_back_edge(Symbol from_op, Symbol to_op) const {
  const Symbols& is = symbols();
  return (from_op == is.next || from_op == is.ref_next) &&
         (to_op == is.merge || to_op == is.ref_merge);
}

Datum TfDialect::module_attribute(std::string_view key) const {
  if (key == "signatures") return model_.signatures;
  return key == "keep" ? Datum(model_.kept) : Datum();
}

Flow TfDialect::flow(const Graph& graph, NodeId node) const {
  if (graph.is_hidden(node) || is_placeholder_op(graph, node)) return Flow::Plain;
  if (const Datum stated = graph.fact(node, symbols().flow);
      stated.is(Datum::Kind::String) && stated != symbols().lazy) {
    return stated.as_string() == "choice" ? Flow::Choice : Flow::Boundary;
  }
  if (model_.is_fed(graph, node)) return Flow::Fed;
  return graph.has_side_effects(node) && !is_handle(graph, node) ? Flow::Effect : Flow::Plain;
}

bool TfDialect::is_lazy_call(const Graph& graph, NodeId node) const {
  if (graph.attribute(node, symbols().must_compile) == Datum(true)) return false;
  return model_.functions.contains(graph.op(node)) ||
         graph.fact(node, symbols().flow) == symbols().lazy;
}

void TfDialect::verify(const Graph& graph, NodeId node) const {
  // A graph that a test builds has no library.
  if (!model_.input) return;
  for (const auto& [name, value] : graph.attributes(node))
    check_functions_exist(graph, name, value);
  check_signatures(graph, model_, node);
}

Attributes TfDialect::inlined_attributes(const Graph& graph, NodeId original, NodeId root) const {
  return attributes_at_call(graph, original, root);
}

void TfDialect::complete(const Graph& graph, NodeId /*root*/, NodeSpec& spec) const {
  // A copy of this hint describes another node, and TensorFlow refuses one that is wrong.
  std::erase_if(spec.attributes, [](const Attribute& attribute) {
    return attribute.name == symbols().output_shapes && attribute.value.spelling();
  });
  // A receiver is as live as its sender, and the root may well be on the sender's device.
  if (spec.op.str() == "_Recv" || spec.op.str() == "_HostRecv") spec.anchored = false;
  if (const Datum* const value = find(spec.attributes, symbols().value);
      spec.op == symbols().const_op && spec.types.empty() && value != nullptr) {
    const Datum tensor = convert_attribute(graph, spec.op, symbols().value, *value);
    if (tensor.is(Datum::Kind::Tensor)) spec.types = {tensor.as_tensor().type()};
  }
  if (const OpInfo* const op = model_.signature(graph, spec.op)) {
    derive_attributes(graph, *op, spec);
  } else if (spec.types.empty() && !graph.find_function(spec.op.str())) {
    spec.types.emplace_back();
  }
}

Datum TfDialect::convert_attribute(const Graph& graph, Symbol op, Symbol name, Datum value) const {
  if (value.is_none()) return value;
  try {
    return convert_value(graph, model_.attribute_kind(graph, op, name), value);
  } catch (const Error& error) {
    throw Error(fmt::format("attribute {} of {}: {}", name.str(), op.str(), error.what()));
  }
}

SpecialNode TfDialect::constant_node(const Graph& /*graph*/, RegionId /*region*/,
                                     const Tensor& tensor) const {
  return {{.op = symbols().const_op,
           .attributes = {{symbols().dtype, tensor.dtype()}, {symbols().value, tensor}},
           .types = {tensor.type()}}};
}

SpecialNode TfDialect::parameter_node(std::string_view name, Type type,
                                      std::size_t /*index*/) const {
  return {{.op = symbols().placeholder,
           .attributes = {{symbols().dtype, type.dtype()}, {symbols().shape, shape_datum(type)}},
           .types = {type},
           .name = std::string(name)}};
}

bool TfDialect::can_be_output(const Graph& graph, UseId result, ValueId value) const {
  const Fetch* const fetch = model_.fetch_at(graph, result);
  if (fetch == nullptr || graph.producer(value) == fetch->node) return true;
  const NodeId heir = graph.producer(value);
  const auto uses = graph.uses(value);
  const bool takes_name = GraphInternals(graph).is_new(heir) && graph.position(value) == 0 &&
                          std::none_of(uses.begin(), uses.end(), [&](UseId use) {
                            return use != result && graph.is_result(graph.user(use));
                          });
  const bool has_one_output = graph.outputs(fetch->node).size() == 1;
  if (fetch->is_constant && !(takes_name && graph.op(heir) == symbols().const_op)) {
    throw Skip(
        fmt::format("{} must stay a Const, for the saved objects", graph.label(fetch->node)));
  }
  // Readers would pass by an Identity that has the name, and miss what is fed to it.
  const bool is_cut_off = std::ranges::all_of(graph.operands(heir), [&](UseId use) {
    return !graph.value(use) || graph.producer(graph.value(use)) != fetch->node;
  });
  if (model_.fed.contains(fetch->node) && !(takes_name && has_one_output) && is_cut_off &&
      !is_placeholder_op(graph, fetch->node)) {
    throw Skip(fmt::format("{} may be fed, and must keep its readers", graph.label(fetch->node)));
  }
  // One Identity cannot stand for several outputs, so the writer sees to those.
  return takes_name || !has_one_output;
}

SpecialNode TfDialect::argument_node(Type type, std::size_t index) const {
  return {.spec = {.op = Symbol("_Arg"), .types = {type}, .name = argument_name(index)},
          .hidden = true};
}

std::string TfDialect::function_name(std::string_view stem, std::size_t number) const {
  std::string name = Dialect::function_name(stem, number);
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name;
}

void TfDialect::add_function(const Graph& graph, RegionId function) {
  model_.functions.insert_or_assign(Symbol(graph.name(function)), signature_of(graph, function));
}

Attributes TfDialect::moved_attributes(const Graph& graph, NodeId original, NodeId root) const {
  return attributes_in_function(graph, original, root);
}

std::vector<RegionId> TfDialect::exported_functions(const Graph& graph) const {
  return functions_named_elsewhere(graph, model_);
}

}  // namespace regraft::tf
