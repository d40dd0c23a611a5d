#include "formats/onnx/opsets.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <climits>

#include "formats/onnx/proto/schema.h"

namespace regraft::onnx {
namespace {

std::string_view canonical_domain(std::string_view domain) {
  return domain == "ai.onnx" ? "" : domain;
}

}  // namespace

void add_import(Opsets& opsets, std::string_view opset_proto) {
  std::int64_t version = 0;
  for (const Field& field : Fields(opset_proto)) {
    if (field.tag() == OpsetField::Version) version = field.integer();
  }
  int& imported = opsets[canonical_domain(find_bytes(opset_proto, OpsetField::Domain))];
  // Of two imports of one domain, onnxruntime and the checker take the later.
  imported = static_cast<int>(std::clamp<std::int64_t>(version, 0, INT_MAX));
}

Message encode_import(std::string_view domain, int version) {
  Message message;
  message.add_string(OpsetField::Domain, domain);
  message.add_integer(OpsetField::Version, version);
  return message;
}

bool is_beyond_table(std::string_view domain, int version) {
  static const Opsets newest = {{"", kNewestOpset},
                                {"ai.onnx.ml", 5},
                                {"ai.onnx.preview", 1},
                                {"ai.onnx.preview.training", 1}};
  const auto found = newest.find(domain);
  return found != newest.end() && version > found->second;
}

int ir_version_for(int opset) {
  constexpr int kOldest = 4;
  // The first opset of each later IR version.
  static constexpr std::array kFirstOpsets = {10, 11, 12, 15, 19, 21, 23, 24, 25, 28};
  return kOldest +
         static_cast<int>(std::ranges::upper_bound(kFirstOpsets, opset) - kFirstOpsets.begin());
}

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
