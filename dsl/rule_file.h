// The text of a rule file.
#pragma once

#include <iosfwd>
#include <string>
#include <string_view>

namespace regraft::dsl {

/// These throw `Error` for what is too large or is no text.
std::string read_rule_file(const std::string& path);
std::string read_rule_text(std::istream& stream, std::string_view name);

/// Without a byte-order mark, and with plain line ends.
std::string cleaned(std::string text);

bool is_yaml_name(std::string_view path);

}  // namespace regraft::dsl
