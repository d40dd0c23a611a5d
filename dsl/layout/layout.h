// The one layout of rule files.
#pragma once

#include <string>

#include "engine/support/source.h"

namespace regraft::dsl {

/// The same tokens and comments, with other space between them. Of the old space only blank lines
/// and the places of comments count. Throws `SourceError` if the file has syntax errors.
std::string laid_out(const SourceFile& file);

}  // namespace regraft::dsl
