// Lowers `op` declarations.
#pragma once

#include <span>
#include <vector>

#include "dsl/context.h"
#include "engine/graph/op_table.h"

namespace regraft::dsl {

struct OpDeclaration {
  Context context;
  const Syntax* syntax = nullptr;
};

/// Every version of one op, oldest first, from all of its declarations.
///
/// A declaration with a signature, or one that says `removed`, is a version, and any such hides
/// the `inherited` ones. Each other declaration adds to the versions from its `since` on.
std::vector<OpInfo> lower_op(std::span<const OpDeclaration> declarations,
                             std::span<const OpInfo> inherited = {});

}  // namespace regraft::dsl
