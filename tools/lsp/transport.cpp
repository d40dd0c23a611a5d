#include "tools/lsp/transport.h"

#include <boost/algorithm/string/find.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cctype>
#include <istream>
#include <ostream>

#include "regraft/characters.h"
#include "tools/text.h"

namespace regraft::tools::lsp {
namespace {

constexpr std::streamsize kMostBytes = std::streamsize{128} << 20U;
constexpr std::string_view kFileScheme = "file:";
constexpr std::string_view kReplacement = "\\uFFFD";

/// Whether the text starts with the escape of one of the 1024 code units from `first` on.
bool starts_with_surrogate(std::string_view text, unsigned first) {
  if (!text.starts_with("\\u") || text.size() < kReplacement.size()) return false;
  return parse_whole<unsigned>(text.substr(2, 4), 16).value_or(0) >> 10U == first >> 10U;
}

}  // namespace

std::optional<std::string> read_message(std::istream& stream) {
  std::optional<std::streamsize> length;
  for (std::string line; std::getline(stream, line);) {
    boost::trim(line);
    // Not only at the start, so that the stream is found again after a wrong length.
    if (const auto header = boost::ifind_last(line, "Content-Length:")) {
      length =
          parse_whole<std::streamsize>(boost::trim_copy(std::string(header.end(), line.end())));
    }
    if (!line.empty() || !length || *length < 0) continue;
    if (*length > kMostBytes) {
      stream.ignore(*length);
      return "";
    }
    std::string content(*length, '\0');
    if (stream.read(content.data(), *length)) return content;
  }
  return std::nullopt;
}

void write_message(std::ostream& stream, std::string_view content) {
  stream << "Content-Length: " << content.size() << "\r\n\r\n" << content << std::flush;
}

std::string without_lone_surrogates(std::string json) {
  for (std::size_t at = json.find('\\'); at < json.size(); at = json.find('\\', at + 2)) {
    const std::string_view rest = std::string_view(json).substr(at);
    const bool is_high = starts_with_surrogate(rest, 0xD800);
    if (is_high && starts_with_surrogate(rest.substr(kReplacement.size()), 0xDC00)) {
      at += kReplacement.size();
    } else if (is_high || starts_with_surrogate(rest, 0xDC00)) {
      json.replace(at, kReplacement.size(), kReplacement);
    }
  }
  return json;
}

std::string path_of_uri(std::string_view uri) {
  if (!uri.starts_with(kFileScheme)) return std::string(uri);
  uri.remove_prefix(kFileScheme.size());
  if (uri.starts_with("//")) uri.remove_prefix(std::min(uri.find('/', 2), uri.size()));
  std::string path;
  while (!uri.empty()) {
    const auto byte = uri.size() > 2 && uri.front() == '%'
                          ? parse_whole<unsigned char>(uri.substr(1, 2), 16)
                          : std::nullopt;
    path += byte ? static_cast<char>(*byte) : uri.front();
    uri.remove_prefix(byte ? 3 : 1);
  }
  return path;
}

std::string uri_of_path(std::string_view path) {
  std::string uri = "file://";
  for (const unsigned char byte : path) {
    if (std::isalnum(byte) != 0 || std::string_view("/-._~").find(byte) != SIZE_MAX) {
      uri += static_cast<char>(byte);
    } else {
      append(uri, "%{:02X}", byte);
    }
  }
  return uri;
}

}  // namespace regraft::tools::lsp
