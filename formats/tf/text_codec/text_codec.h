// All that needs libprotobuf. It is built as a module and loaded on first use, since loading that
// library takes an eighth of a short run. So it can call nothing in Regraft's own.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "regraft/error.h"

namespace regraft::tf {

class TextError : public Error {
 public:
  TextError(std::size_t at, const std::string& message) : Error(message), offset(at) {}

  std::size_t offset;
};

/// Converts TensorFlow's messages between protobuf's text and binary forms. A `type` is the name of
/// one, such as "GraphDef".
class TextCodec {
 public:
  virtual ~TextCodec() = default;

  /// Whether the text starts with a field of that type.
  virtual bool starts_as(std::string_view text, std::string_view type) const = 0;
  /// The usual spellings of the greatest float, such as 3.4028235e+38, are a little above it, and
  /// libprotobuf 3.21 reads them as infinity. Masks are full of it. Absent if the text has none.
  virtual std::optional<std::string> respell_greatest_float(std::string_view text) const = 0;
  /// Throws `TextError`.
  virtual std::string parse(std::string_view text, std::string_view type) const = 0;
  /// Throws `Error` if the message has fields that we have no name for.
  virtual std::string print(const std::string& bytes, std::string_view type) const = 0;
};

/// The module's entry point.
extern "C" const TextCodec* regraft_text_codec();

}  // namespace regraft::tf
