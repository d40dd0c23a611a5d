// How an op's name carries its domain.
#pragma once

#include <string_view>

#include "regraft/symbol.h"

namespace regraft::onnx {

/// The domain of onnxruntime's own ops.
inline constexpr std::string_view kContribDomain = "com.microsoft";

/// The default domain has two names, of which this gives the empty one.
inline std::string_view canonical_domain(std::string_view domain) {
  return domain == "ai.onnx" ? "" : domain;
}

/// Rules spell these as "Type", "domain::Type" or "domain::Type:overload".
struct OpName {
  std::string_view domain;
  std::string_view type;
  std::string_view overload;

  static OpName of(Symbol op);
  Symbol symbol() const;
};

}  // namespace regraft::onnx
