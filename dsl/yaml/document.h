// A YAML document whose scalars know where each of their bytes stands in the file.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "dsl/diagnostics.h"

namespace regraft::dsl {

struct YamlNode {
  enum class Kind : std::uint8_t { Null, Scalar, Sequence, Map };

  Kind kind = Kind::Null;
  Span span;
  /// Whether a scalar has no quotes, and so may be a number or a bool.
  bool plain = false;
  std::string text;
  /// The offset in the file of each byte of `text`, and of its end.
  std::vector<std::uint32_t> offsets;
  /// A sequence's elements, or a map's keys and values in turn. Aliases share their nodes.
  std::vector<const YamlNode*> children;

  bool is(Kind wanted) const { return kind == wanted; }
};

/// The root of the file's one document, whose nodes are added to `nodes`. Null after an error.
/// Its depth and its size with aliases expanded are bounded, so it can be walked freely.
const YamlNode* parse_yaml(const SourceFile& file, std::deque<YamlNode>& nodes,
                           Diagnostics& diagnostics);

/// Whether YAML's parser finds a map whose first key is one word, whatever errors follow. No text
/// in the DSL starts so.
bool starts_as_yaml(const SourceFile& file);

}  // namespace regraft::dsl
