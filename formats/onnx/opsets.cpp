#include "formats/onnx/opsets.h"

#include <algorithm>
#include <array>
#include <climits>

#include "formats/onnx/proto/schema.h"

namespace regraft::onnx {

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

void add_current_import(Message& message, const Field& field, const Opsets& opsets) {
  const std::string_view domain = find_bytes(field.bytes(), OpsetField::Domain);
  message.add_message(field.tag(), encode_import(domain, opsets.at(canonical_domain(domain))));
}

int ir_version_for(int opset) {
  constexpr int kOldest = 4;
  // The first opset of each later IR version.
  static constexpr std::array kFirstOpsets = {10, 11, 12, 15, 19, 21, 23, 24, 25, 28};
  return kOldest +
         static_cast<int>(std::ranges::upper_bound(kFirstOpsets, opset) - kFirstOpsets.begin());
}

}  // namespace regraft::onnx
