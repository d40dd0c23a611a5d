#include "dsl/rule_file.h"

#include <fmt/core.h>

#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "regraft/characters.h"
#include "regraft/error.h"

namespace regraft::dsl {

std::string read_rule_file(const std::string& path) {
  std::ifstream stream(path, std::ios::binary);
  return read_rule_text(stream, path);
}

std::string read_rule_text(std::istream& stream, std::string_view name) {
  constexpr std::size_t kMostMebibytes = 64;
  std::string text;
  std::array<char, 16384> buffer{};
  while (stream.read(buffer.data(), buffer.size()).gcount() > 0) {
    text.append(buffer.data(), stream.gcount());
    if (text.size() > kMostMebibytes << 20U) {
      throw Error(
          fmt::format("'{}' is too large for a rule file, at over {} MiB", name, kMostMebibytes));
    }
  }
  if (!stream.eof()) throw Error(fmt::format("cannot read '{}': {}", name, std::strerror(errno)));
  if (text.find('\0') != std::string::npos) {
    throw Error(fmt::format("'{}' is not a rule file: it is not UTF-8 text", name));
  }
  return text;
}

std::string cleaned(std::string text) {
  text.erase(0, text.size() - without_byte_order_mark(text).size());
  std::size_t kept = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] == '\n') continue;
    text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
  return text;
}

bool is_yaml_name(std::string_view path) {
  return boost::iends_with(path, ".yaml") || boost::iends_with(path, ".yml");
}

}  // namespace regraft::dsl
