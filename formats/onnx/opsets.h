// The operator sets that a model imports.
#pragma once

#include <map>
#include <string_view>

#include "formats/onnx/proto/schema.h"
#include "ops/onnx/op_name.h"
#include "ops/onnx/opsets.h"

namespace regraft::onnx {

/// The version that rules see in a graph that imports none, such as a test's.
inline constexpr int kDefaultOpset = 26;
/// What a model imports when nobody chose a version: onnxruntime loads none that is newer.
inline constexpr int kRunnableOpset = 25;

/// Imported versions by domain. The default domain is "".
using Opsets = std::map<std::string_view, int>;

/// Adds an `OperatorSetIdProto`.
void add_import(Opsets& opsets, std::string_view opset_proto);
Message encode_import(std::string_view domain, int version);
/// Adds the `OperatorSetIdProto` in `field`, with the version that `opsets` has for its domain.
void add_current_import(Message& message, const Field& field, const Opsets& opsets);
/// The oldest IR version that goes with this version of the default domain, and at least 4.
int ir_version_for(int opset);

}  // namespace regraft::onnx
