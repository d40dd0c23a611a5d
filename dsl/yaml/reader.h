// Reads a YAML rule file into the same syntax tree as the grammar builds.
#pragma once

#include "dsl/diagnostics.h"
#include "dsl/syntax.h"

namespace regraft::dsl {

SyntaxFile read_yaml(const SourceFile& file, Diagnostics& diagnostics);

}  // namespace regraft::dsl
