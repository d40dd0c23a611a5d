#include "formats/onnx/read/scope.h"

#include <bit>
#include <utility>

#include "engine/support/huge_pages.h"
#include "engine/support/prefetch.h"

namespace regraft::onnx {
namespace {

std::uint32_t hash_of(std::string_view name) {
  return static_cast<std::uint32_t>(std::hash<std::string_view>()(name));
}

/// A third of the slots stay free, which keeps probes short.
std::size_t slots_for(std::size_t names) { return names + names / 2 + 1; }

}  // namespace

Scope::Scope(const Graph& graph, const Scope* outer, std::size_t expected_names)
    : graph_(graph), outer_(outer) {
  const std::size_t count = std::bit_ceil(slots_for(expected_names));
  reserve_in_huge_pages(slots_, count);
  slots_.resize(count);
}

void Scope::expect(std::string_view name) const {
  prefetch(&slots_[hash_of(name) & (slots_.size() - 1)]);
}

bool Scope::define(ValueId value) {
  if (slots_for(size_ + 1) > slots_.size()) grow();
  const std::string_view name = graph_.name(value);
  const std::uint32_t hash = hash_of(name);
  Slot& slot = slots_[probe(name, hash)];
  if (slot.value) return false;
  slot = {hash, value};
  ++size_;
  return true;
}

ValueId Scope::redefine(ValueId value) {
  const std::string_view name = graph_.name(value);
  return std::exchange(slots_[probe(name, hash_of(name))].value, value);
}

ValueId Scope::find_local(std::string_view name) const {
  return slots_[probe(name, hash_of(name))].value;
}

ValueId Scope::find_outer(std::string_view name) const {
  for (const Scope* scope = outer_; scope != nullptr; scope = scope->outer_) {
    if (const ValueId value = scope->find_local(name)) return value;
  }
  return {};
}

std::size_t Scope::probe(std::string_view name, std::uint32_t hash) const {
  const std::size_t mask = slots_.size() - 1;
  std::size_t index = hash & mask;
  while (slots_[index].value &&
         (slots_[index].hash != hash || graph_.name(slots_[index].value) != name)) {
    index = (index + 1) & mask;
  }
  return index;
}

void Scope::grow() {
  for (const Slot slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
    if (slot.value) slots_[probe(graph_.name(slot.value), slot.hash)] = slot;
  }
}

}  // namespace regraft::onnx
