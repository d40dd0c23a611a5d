// The names that can stand at a cursor, and the one that does.
#pragma once

#include <optional>
#include <vector>

#include "tools/lsp/cursor.h"
#include "tools/lsp/name.h"

namespace regraft::tools::lsp {

/// Each once, the likeliest kinds first.
std::vector<Name> names_at(const Analysis& analysis, const Cursor& cursor);
std::optional<Name> meaning_at(const Analysis& analysis, const Cursor& cursor);

}  // namespace regraft::tools::lsp
