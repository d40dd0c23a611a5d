#include "builtin/core/arguments.h"

#include "regraft/operators.h"

namespace regraft::builtin {

Datum Operand::data() const {
  ValueId value;
  if (datum.is(Datum::Kind::Value)) value = datum.as_value();
  if (datum.is(Datum::Kind::Node)) value = graph->output(datum.as_node());
  const std::optional<Tensor> tensor = value ? graph->constant(value) : std::nullopt;
  return tensor ? Datum(*tensor) : datum;
}

Sequence::Sequence(const Operand& operand)
    : graph_(operand.graph), source_(operand.datum), elements_(elements(graph_, operand.data())) {}

}  // namespace regraft::builtin
