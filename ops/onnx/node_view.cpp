#include "ops/onnx/node_view.h"

#include <algorithm>
#include <utility>

namespace regraft::onnx {

void require(bool condition) {
  if (!condition) throw InvalidNode();
}

std::size_t to_position(std::int64_t index, std::size_t size) {
  const auto count = static_cast<std::int64_t>(size);
  require(-count <= index && index < count);
  return static_cast<std::size_t>(index < 0 ? index + count : index);
}

std::vector<std::size_t> to_positions(const Ints& axes, std::size_t rank, std::size_t fallback) {
  const std::size_t count = axes.empty() ? fallback : axes.size();
  require(count <= rank);
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < count; ++i) {
    positions.push_back(axes.empty() ? i : to_position(axes[i], rank));
    require(std::ranges::count(positions, positions.back()) == 1);
  }
  return positions;
}

const Datum* NodeView::attribute(std::string_view name) const {
  has_read_attributes_ = true;
  for (const Attribute& attribute : graph_.attributes(node_)) {
    if (attribute.name.str() == name) return &attribute.value;
  }
  return nullptr;
}

Datum NodeView::setting(std::string_view name) const {
  has_read_attributes_ = true;
  return graph_.attribute(node_, Symbol(name));
}

std::int64_t NodeView::integer(std::string_view name) const {
  require(attribute(name) != nullptr);
  return integer(name, 0);
}

std::int64_t NodeView::integer(std::string_view name, std::int64_t fallback) const {
  const Datum* const value = attribute(name);
  return value != nullptr ? value->as_int() : fallback;
}

Ints NodeView::integers(std::string_view name, Ints fallback) const {
  const Datum* const value = attribute(name);
  return value != nullptr ? value->as_ints() : std::move(fallback);
}

std::string_view NodeView::text(std::string_view name, std::string_view fallback) const {
  const Datum* const value = attribute(name);
  return value != nullptr ? value->as_string() : fallback;
}

DType NodeView::dtype(std::string_view name, DType fallback) const {
  const Datum* const value = attribute(name);
  if (value == nullptr || *value == Datum(0)) return fallback;
  return value->is(Datum::Kind::DType) ? value->as_dtype() : DType::Unknown;
}

bool NodeView::flag(std::string_view name) const {
  const Datum value = setting(name);
  return !value.is_none() && value.as_int() != 0;
}

}  // namespace regraft::onnx
