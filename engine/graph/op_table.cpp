#include "engine/graph/op_table.h"

#include <algorithm>

namespace regraft {

const AttributeInfo* OpInfo::find_attribute(Symbol attribute) const {
  const auto found = std::ranges::find(attributes, attribute, &AttributeInfo::name);
  return found == attributes.end() ? nullptr : &*found;
}

const Fact* OpInfo::find_fact(Symbol fact) const {
  const auto found = std::ranges::find(facts, fact, &Fact::name);
  return found == facts.end() ? nullptr : &*found;
}

std::size_t OpInfo::min_operands() const {
  return std::ranges::count_if(operands,
                               [](const Port& port) { return !port.optional && !port.variadic; });
}

std::size_t OpInfo::max_operands() const {
  const bool unbounded = !has_signature || std::ranges::any_of(operands, &Port::variadic);
  return unbounded ? SIZE_MAX : operands.size();
}

OpTable::OpTable(std::vector<std::string_view> names, Loader loader)
    : names_(std::move(names)), loader_(std::move(loader)) {}

OpTable::OpTable(std::shared_ptr<const OpTable> base) : base_(std::move(base)) {}

void OpTable::declare(OpInfo op) {
  std::vector<OpInfo>& known = loaded_[op.name];
  if (known.empty()) names_.push_back(op.name.str());
  const auto place = std::ranges::upper_bound(known, op.since, {}, &OpInfo::since);
  known.insert(place, std::move(op));
}

std::span<const OpInfo> OpTable::versions(Symbol op) const {
  const std::scoped_lock lock(mutex_);
  if (const auto found = loaded_.find(op); found != loaded_.end()) return found->second;
  if (!loader_) return base_ ? base_->versions(op) : std::span<const OpInfo>();
  std::vector<OpInfo> loaded = loader_(op);
  std::ranges::stable_sort(loaded, {}, &OpInfo::since);
  return loaded_.emplace(op, std::move(loaded)).first->second;
}

const OpInfo* OpTable::find(Symbol op, int version) const {
  const std::span<const OpInfo> known = versions(op);
  const auto later = std::ranges::upper_bound(known, version, {}, &OpInfo::since);
  if (later == known.begin() || std::prev(later)->removed) return nullptr;
  return &*std::prev(later);
}

bool OpTable::is_declared(Symbol op) const {
  return !loader_ && (loaded_.contains(op) || (base_ && base_->is_declared(op)));
}

std::vector<std::string_view> OpTable::names() const {
  std::vector<std::string_view> all = base_ ? base_->names() : std::vector<std::string_view>();
  all.insert(all.end(), names_.begin(), names_.end());
  return all;
}

}  // namespace regraft
