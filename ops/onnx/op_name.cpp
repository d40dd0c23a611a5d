#include "ops/onnx/op_name.h"

#include <fmt/format.h>

namespace regraft::onnx {

OpName OpName::of(Symbol op) {
  OpName name{.type = op.str()};
  if (const std::size_t end = name.type.find("::"); end != std::string_view::npos) {
    name.domain = canonical_domain(name.type.substr(0, end));
    name.type.remove_prefix(end + 2);
  }
  if (const std::size_t end = name.type.find(':'); end != std::string_view::npos) {
    name.overload = name.type.substr(end + 1);
    name.type = name.type.substr(0, end);
  }
  return name;
}

Symbol OpName::symbol() const {
  const std::string_view prefix = canonical_domain(domain);
  if (prefix.empty() && overload.empty()) return Symbol(type);
  fmt::memory_buffer text;
  fmt::format_to(fmt::appender(text), "{}{}{}{}{}", prefix, prefix.empty() ? "" : "::", type,
                 overload.empty() ? "" : ":", overload);
  return Symbol({text.data(), text.size()});
}

}  // namespace regraft::onnx
