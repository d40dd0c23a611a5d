#include "dsl/context.h"

#include <fmt/core.h>

#include <algorithm>

#include "regraft/limits.h"

namespace regraft::dsl {

const Registry& Context::builtins() const {
  const SourceFile* const source = module_->file().source;
  return source != nullptr && source->is_shipped ? shipped_builtins() : *workspace_->builtins;
}

const Registry& Context::shipped_builtins() const {
  const Registry* const shipped = workspace_->shipped_builtins;
  return shipped != nullptr ? *shipped : *workspace_->builtins;
}

void Context::unknown(const Syntax& name, std::string_view noun,
                      const std::function<std::vector<std::string_view>()>& candidates) const {
  if (module_->may_have_lost(name.text)) return;
  std::vector<std::string_view> names;
  if (!diagnostics().is_full()) names = candidates();
  std::ranges::sort(names);  // A tie must not depend on the order of a hash table.
  error(name, fmt::format("unknown {} '{}'{}", noun, name.text, suggest(name.text, names)));
}

bool Context::may_expand(const Syntax& where, std::size_t depth) const {
  constexpr std::size_t kMostParts = 1'000'000;
  constexpr std::size_t kMostDepth = 3 * limits::kNesting;
  if (++workspace_->expansion == kMostParts + 1) {
    error(where, fmt::format("the patterns and passes expand to more than {} parts", kMostParts));
  }
  if (depth > kMostDepth) {
    error(where, fmt::format("this expands to more than {} levels", kMostDepth));
  }
  return workspace_->expansion <= kMostParts && depth <= kMostDepth;
}

}  // namespace regraft::dsl
