// Protobuf's text format, converted to and from the binary form that the rest works on.
#pragma once

#include <string>
#include <string_view>

#include "formats/io/input.h"
#include "formats/tf/model.h"

namespace regraft::tf {

/// Judges by the first field's name.
Container text_container(std::string_view text);
/// Throws `SourceError`.
std::string parse_text(const Input& input, Container container);
/// Throws `Error` if the message has fields that we have no name for.
std::string print_text(const std::string& bytes, Container container);

}  // namespace regraft::tf
