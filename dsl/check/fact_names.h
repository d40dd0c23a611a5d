// Tells a misspelt fact, which nothing would ever read, from one of the user's own.
#pragma once

#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "dsl/context.h"

namespace regraft::dsl {

class FactNames {
 public:
  /// Gathers those that the op tables among these (path, text) files state.
  explicit FactNames(const std::vector<std::pair<std::string_view, std::string_view>>& shipped);

  /// Reports each fact of the declaration that is one slip of the hand from a known word.
  void check(const Context& context, const Syntax& op) const;

 private:
  void add_from(std::string_view table);

  std::set<std::string_view> names_;
};

}  // namespace regraft::dsl
