#include "formats/tf/functions.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/tf/proto/attributes.h"
#include "regraft/error.h"

namespace regraft::tf {
namespace {

class MentionFinder {
 public:
  explicit MentionFinder(const Graph& graph) : graph_(graph) {}

  void note_name(std::string_view name) {
    if (const RegionId function = graph_.find_function(name)) found_.push_back(function);
  }

  void note(const Datum& value) {
    if (value.is(Datum::Kind::String)) note_name(value.as_string());
    if (value.is(Datum::Kind::Function)) note_name(value.as_function().name);
    note_within(value);
  }

  /// Leaves aside the functions that the value names itself, since those are calls.
  void note_within(const Datum& value, bool is_call = false) {
    if (value.is(Datum::Kind::Function)) {
      for (const Attribute& inner : value.as_function().attributes) note(inner.value);
    } else if (value.is(Datum::Kind::List)) {
      for (const Datum& part : value.as_list()) is_call ? note_within(part) : note(part);
    }
  }

  /// Each entry of either table of gradients is a pair of names.
  void note_gradients(std::string_view library) {
    for (const Field& field : Fields(library)) {
      if (field.is(library::kFunction) || field.wire() != Wire::Delimited) continue;
      for (const Field& name : Fields(field.bytes())) {
        if (name.wire() == Wire::Delimited) note_name(name.bytes());
      }
    }
  }

  std::vector<RegionId> take() { return std::move(found_); }

 private:
  const Graph& graph_;
  std::vector<RegionId> found_;
};

}  // namespace

std::string argument_name(std::size_t index) { return fmt::format("arg{}", index); }

OpInfo signature_of(const Graph& graph, RegionId function) {
  const auto port = [&](const std::string& name, ValueId value) {
    const DType dtype = graph.dtype(value);
    if (dtype == DType::Unknown) {
      throw Skip(fmt::format("the element type of {} of a new function is unknown", name));
    }
    return Port{.name = Symbol(name), .dtype = dtype};
  };
  OpInfo op{.name = Symbol(graph.name(function)),
            .pure = std::ranges::none_of(graph.nodes(function),
                                         [&](NodeId n) { return graph.has_side_effects(n); }),
            .has_signature = true};
  for (const NodeId parameter : graph.parameters(function)) {
    op.operands.push_back(port(argument_name(op.operands.size()), graph.output(parameter)));
  }
  for (const UseId use : graph.operands(graph.result(function))) {
    op.outputs.push_back(port(fmt::format("result{}", op.outputs.size()), graph.value(use)));
  }
  return op;
}

std::vector<RegionId> functions_named_elsewhere(const Graph& graph, const Model& model) {
  if (model.container != Container::GraphDef) {
    std::vector<RegionId> all;
    for (const Body& body : model.bodies) all.push_back(body.region);
    return all;
  }
  MentionFinder finder(graph);
  for (const Body& body : model.bodies) {
    if (!body.is_function) {
      for (const std::string_view library : find_all_bytes(body.bytes, graph_def::kLibrary)) {
        finder.note_gradients(library);
      }
      continue;
    }
    // A forward function names its backward one here.
    for (const Attribute& entry : decode_attributes(graph, body.bytes, function_def::kAttr)) {
      finder.note(entry.value);
    }
  }
  for (const RegionId region : graph.regions()) {
    for (const Call& call : graph.callers(region)) {
      for (const Attribute& entry : graph.attributes(call.node)) {
        finder.note_within(entry.value, true);
      }
    }
  }
  return finder.take();
}

}  // namespace regraft::tf
