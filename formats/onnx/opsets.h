// Domains and their versions, and how an op's name carries its domain.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "formats/onnx/proto/schema.h"
#include "regraft/symbol.h"

namespace regraft::onnx {

/// The newest version of the default domain in rules/onnx/ops.
inline constexpr int kNewestOpset = 29;
/// The version that rules see in a graph that imports none, such as a test's.
inline constexpr int kDefaultOpset = 26;
/// What a model imports when nobody chose a version: onnxruntime loads none that is newer.
inline constexpr int kRunnableOpset = 25;

/// Imported versions by domain. The default domain is "".
using Opsets = std::map<std::string_view, int>;

/// Adds an `OperatorSetIdProto`.
void add_import(Opsets& opsets, std::string_view opset_proto);
Message encode_import(std::string_view domain, int version);
/// Whether rules/onnx/ops has a table for the domain that ends before this version.
bool is_beyond_table(std::string_view domain, int version);
/// The oldest IR version that goes with this version of the default domain, and at least 4.
int ir_version_for(int opset);

/// Rules spell these as "Type", "domain::Type" or "domain::Type:overload".
struct OpName {
  std::string_view domain;
  std::string_view type;
  std::string_view overload;

  static OpName of(Symbol op);
  Symbol symbol() const;
};

}  // namespace regraft::onnx
