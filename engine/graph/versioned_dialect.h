#pragma once

#include "engine/graph/dialect.h"

namespace regraft {

/// A dialect whose models choose the version of their operator set.
class VersionedDialect : public Dialect {
 public:
  /// Makes `version` give this for the standard set, and the model be written so. Throws `Error`,
  /// having changed nothing, if it cannot be.
  virtual void raise_version(Graph& graph, int version) = 0;
};

}  // namespace regraft
