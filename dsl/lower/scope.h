// The variables of one rule, function or test.
#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "engine/program/program.h"

namespace regraft::dsl {

/// As in Python, a name lasts to the end of its rule; only a comprehension has names of its own.
class Scope {
 public:
  struct Variable {
    /// Empty if the user cannot name it.
    std::string_view name;
    Span span;
    bool used = false;
  };

  /// The slot of a visible name, which then counts as used.
  std::optional<Slot> use(std::string_view name) {
    const auto found = visible_.find(name);
    if (found == visible_.end()) return std::nullopt;
    variables_[found->second].used = true;
    return found->second;
  }

  bool has(std::string_view name) const { return visible_.contains(name); }

  /// The slot of a visible name, or else a new one under that name.
  Slot bind(std::string_view name, const Span& span) {
    const auto [entry, added] = visible_.try_emplace(name, size());
    if (added) variables_.push_back({name, span});
    return entry->second;
  }

  Slot add_hidden() {
    variables_.emplace_back();
    return size() - 1;
  }

  /// A new slot that has this name until `close_locals`.
  Slot bind_local(std::string_view name) {
    const auto outer = visible_.find(name);
    hidden_.emplace_back(name, outer == visible_.end() ? std::optional<Slot>() : outer->second);
    return visible_[name] = add_hidden();
  }

  std::size_t open_locals() const { return hidden_.size(); }

  void close_locals(std::size_t mark) {
    for (; hidden_.size() > mark; hidden_.pop_back()) {
      const auto& [name, outer] = hidden_.back();
      if (outer) {
        visible_[name] = *outer;
      } else {
        visible_.erase(name);
      }
    }
  }

  Slot size() const { return static_cast<Slot>(variables_.size()); }
  /// By slot.
  const std::vector<Variable>& variables() const { return variables_; }

  std::vector<std::string_view> names() const {
    std::vector<std::string_view> all;
    all.reserve(visible_.size());
    for (const auto& entry : visible_) all.push_back(entry.first);
    return all;
  }

 private:
  std::vector<Variable> variables_;
  std::unordered_map<std::string_view, Slot> visible_;
  /// What each open local name meant before.
  std::vector<std::pair<std::string_view, std::optional<Slot>>> hidden_;
};

}  // namespace regraft::dsl
