// Works out types on demand, operands first, without recursing on the depth of the graph.

#include <boost/container/small_vector.hpp>

#include "engine/graph/graph_tables.h"

namespace regraft {
namespace {

/// Lends values other types until the end of the scope.
class Supposition {
 public:
  Supposition() = default;
  Supposition(const Supposition&) = delete;
  Supposition& operator=(const Supposition&) = delete;
  ~Supposition() {
    for (const Held& held : held_) {
      held.value->type = held.type;
      held.value->type_state = held.state;
    }
  }

  void set(const detail::ValueRecord& value, Type type, detail::TypeState state) {
    held_.push_back({&value, value.type, value.type_state});
    value.type = type;
    value.type_state = state;
  }

 private:
  struct Held {
    const detail::ValueRecord* value;
    Type type;
    detail::TypeState state;
  };
  std::vector<Held> held_;
};

}  // namespace

std::vector<Type> GraphInternals::infer_types(NodeId node) const {
  static const Symbol kResult("result");
  const Datum stated = graph_.fact(node, kResult);
  if (stated.is_none() || stated.is_unknown()) return dialect().infer_types(graph_, node);
  if (!stated.is(Datum::Kind::List)) return {stated.as_type()};
  std::vector<Type> types;
  for (const Datum& type : stated.as_list()) types.push_back(type.as_type());
  return types;
}

std::vector<Type> GraphInternals::result_types(RegionId function,
                                               std::span<const Type> parameters) const {
  using detail::TypeState;
  Supposition supposition;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const ValueId parameter = graph_.output(graph_.parameters(function)[i]);
    supposition.set(graph_.at(parameter), parameters[i], TypeState::Declared);
  }
  for (const NodeId node : graph_.nodes(function)) {
    for (const ValueId value : graph_.outputs(node)) {
      if (graph_.at(value).type_state == TypeState::Declared) continue;
      supposition.set(graph_.at(value), Type(), TypeState::Pending);
    }
  }
  std::vector<Type> results;
  for (const UseId use : graph_.operands(graph_.result(function))) {
    results.push_back(graph_.value(use) ? graph_.type(graph_.value(use)) : Type());
  }
  return results;
}

DType Graph::dtype(ValueId value) const {
  const bool is_pending = at(value).type_state == detail::TypeState::Pending;
  const DType own = is_pending ? tables_->dialect->own_dtype(*this, value) : DType::Unknown;
  return own != DType::Unknown ? own : type(value).dtype();
}

// The search is by hand: most are a few steps long, and BGL's depth_first_visit allocates for each.
Type Graph::resolve_type(ValueId value) const {
  using detail::TypeState;
  const Dialect& dialect = *tables_->dialect;

  const auto needs_inference = [&](ValueId id) {
    if (at(id).type_state != TypeState::Pending) return false;
    const std::optional<Type> declared = dialect.declared_type(*this, id);
    if (!declared) return true;
    at(id).type = *declared;
    at(id).type_state = TypeState::Declared;
    return false;
  };

  const auto infer = [&](NodeId node, ValueId wanted) {
    TypeMemo::Key key;
    const auto type_of = [this](ValueId id) {
      return at(id).type_state == TypeState::Pending ? Type() : at(id).type;
    };
    if (!tables_->type_memo.empty() && TypeMemo::make_key(*this, node, type_of, key)) {
      at(wanted).type = tables_->type_memo.find(key);
      if (!at(wanted).type.is_unknown()) return;
    }
    const std::vector<Type> types = GraphInternals(*this).infer_types(node);
    for (std::size_t i = 0; i < types.size() && i < outputs(node).size(); ++i) {
      const detail::ValueRecord& record = at(outputs(node)[i]);
      if (record.type_state == TypeState::Inferred) record.type = types[i];
    }
  };

  struct Task {
    ValueId value;
    bool operands_known = false;
  };
  boost::container::small_vector<Task, 32> tasks;
  tasks.push_back({value});
  while (!tasks.empty()) {
    // Member by member: to copy a task just after setting its flag stalls the processor.
    const ValueId wanted = tasks.back().value;
    const bool operands_known = tasks.back().operands_known;
    const NodeId node = producer(wanted);
    if (operands_known || !needs_inference(wanted)) {
      tasks.pop_back();
      if (operands_known) infer(node, wanted);
      continue;
    }
    // Unknown for now, which is what a loop's back edge will see.
    for (const ValueId id : outputs(node)) {
      if (id != wanted && !needs_inference(id)) continue;
      at(id).type = Type();
      at(id).type_state = TypeState::Inferred;
    }
    tasks.back().operands_known = true;
    if (!dialect.needs_operand_types(*this, node)) continue;
    const auto require = [&](ValueId input) {
      if (input && at(input).type_state == TypeState::Pending &&
          !dialect.is_back_edge(op(producer(input)), op(node))) {
        tasks.push_back({input});
      }
    };
    for (const UseId use : operands(node)) require(this->value(use));
    if (!has(node, detail::kHasCalls)) continue;
    for (const UseId use : captures(node)) require(this->value(use));
  }
  return at(value).type;
}

}  // namespace regraft
