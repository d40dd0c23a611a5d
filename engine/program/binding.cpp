#include "regraft/detail/binding.h"

#include <fmt/core.h>

#include "regraft/tensor_math.h"

namespace regraft::detail {

using Kind = Datum::Kind;

Session& session_of(const Caller& caller) {
  if (caller.session == nullptr) throw Error("this needs a graph, and there is none here");
  return *caller.session;
}

Rewriter& rewriter_of(const Caller& caller) {
  if (caller.rewriter == nullptr) throw Error("this can be used only in a rule or a test");
  return *caller.rewriter;
}

Pass& pass_of(const Caller& caller) {
  if (caller.pass == nullptr) throw Error("this can be used only in a pass");
  return *caller.pass;
}

ValueId to_value(const Caller& caller, const Datum& datum) {
  switch (datum.kind()) {
    case Kind::Node: {
      const Graph& graph = session_of(caller).graph();
      const ValueId value = graph.output(datum.as_node());
      if (!value) throw Error(fmt::format("{} has no output", graph.label(datum.as_node())));
      return value;
    }
    case Kind::Use: return session_of(caller).graph().value(datum.as_use());
    case Kind::Tensor:
      if (caller.rewriter != nullptr) return caller.rewriter->constant(datum.as_tensor());
      [[fallthrough]];
    default: return datum.as_value();
  }
}

NodeId to_node(const Caller& caller, const Datum& datum) {
  if (datum.is(Kind::Value)) return session_of(caller).graph().producer(datum.as_value());
  return datum.as_node();
}

Type to_type(const Caller& caller, const Datum& datum) {
  switch (datum.kind()) {
    case Kind::Value:
    case Kind::Node:
    case Kind::Use: return session_of(caller).graph().type(to_value(caller, datum));
    case Kind::Tensor: return datum.as_tensor().type();
    default: return datum.as_type();
  }
}

Tensor to_tensor(const Caller& caller, const Datum& datum) {
  switch (datum.kind()) {
    case Kind::Value:
    case Kind::Node: {
      const Graph& graph = session_of(caller).graph();
      const ValueId value = to_value(caller, datum);
      if (std::optional<Tensor> tensor = graph.constant(value)) return std::move(*tensor);
      throw Error(fmt::format("{} is not a constant", graph.label(value)));
    }
    default: return make_tensor(datum);
  }
}

bool blocks_call(const Datum& datum, std::optional<Kind> kind) {
  if (!kind) return false;
  return datum.is_unknown() || (datum.is(Kind::Dim) && (kind == Kind::Int || kind == Kind::Float));
}

}  // namespace regraft::detail
