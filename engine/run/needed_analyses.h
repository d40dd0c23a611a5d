#pragma once

#include <span>
#include <vector>

#include "engine/program/program.h"
#include "regraft/rewriter.h"

namespace regraft {

/// The analyses that these rules' builtins declare, through any function that the rules call.
std::vector<detail::AnalysisKey> needed_analyses(std::span<const Rule* const> rules);
/// Whether they, or functions that they call, call `inline`.
bool may_inline(std::span<const Rule* const> rules);

}  // namespace regraft
