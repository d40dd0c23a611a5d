// What a builtin pass needs to convert a whole model: changes that no one application may make.
#pragma once

#include <functional>
#include <span>
#include <utility>

#include "regraft/op_info.h"
#include "regraft/rewriter.h"

namespace regraft {

/// As `Graph::op_info`, in another version of the op's operator set.
const OpInfo* op_info_at(const Graph& graph, Symbol op, int version);

/// Makes the model import a later version of the standard operator set. No node changes, so each
/// must mean the same there. Throws `Error`, having changed nothing, if the model cannot.
void set_opset(Pass& pass, int version);

/// Gives these values other types. `edit` makes the applications that bring that about, and while
/// it runs no value that the graph had has a type. The values come operands first.
void retype(Pass& pass, std::span<const std::pair<ValueId, Type>> types,
            const std::function<void()>& edit);

}  // namespace regraft
