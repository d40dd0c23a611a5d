// Combines what is known of tensors' shapes.
#pragma once

#include "regraft/datum.h"

namespace regraft::tf {

/// `shape` is an attribute's value. Anything that is no shape gives an unknown rank.
Type tensor_type(DType dtype, const Datum& shape);

/// All that two descriptions of one tensor say. Where they conflict, `type` alone.
Type refined(Type type, Type other);

/// What holds of a tensor that may have either type.
Type generalized(Type a, Type b);

}  // namespace regraft::tf
