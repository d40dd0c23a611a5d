#include "engine/graph/ports.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace regraft {
namespace {

/// The length of a variadic port, if an attribute gives it.
std::optional<std::size_t> stated_length(const Port& port, const Attributes& attributes) {
  if (const Datum* const count = find(attributes, port.count);
      count != nullptr && count->is(Datum::Kind::Int)) {
    return std::max<std::int64_t>(count->as_int(), 0);
  }
  if (const Datum* const types = find(attributes, port.type_variable);
      types != nullptr && types->is(Datum::Kind::List)) {
    return types->as_list().size();
  }
  return std::nullopt;
}

}  // namespace

void OperandPorts::spread(const Attributes& attributes) {
  const auto is_open = [&](const Port& port) {
    return port.variadic && !stated_length(port, attributes);
  };
  const auto length = [&](const Port& port) {
    return port.variadic ? stated_length(port, attributes).value_or(0) : 1;
  };
  std::size_t spare = count_;
  for (const Port& port : ports_) spare -= std::min(spare, length(port));

  spread_.resize(count_);
  std::size_t next = 0;
  for (const Port& port : ports_) {
    const std::size_t wanted = is_open(port) ? std::exchange(spare, 0) : length(port);
    for (const std::size_t end = next + std::min(wanted, count_ - next); next < end; ++next) {
      spread_[next] = &port;
    }
  }
}

std::size_t default_output_count(const OpInfo& op, const Attributes& attributes) {
  if (!op.has_signature) return 1;
  std::size_t count = 0;
  for (const Port& port : op.outputs) {
    if (port.variadic) {
      count += stated_length(port, attributes).value_or(1);
    } else if (!port.optional || count == 0) {
      ++count;
    }
  }
  return count;
}

}  // namespace regraft
