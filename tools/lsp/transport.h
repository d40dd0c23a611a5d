// The protocol's framing of messages, and its names for files.
#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>

namespace regraft::tools::lsp {

/// The next message's content, or nothing at the end of the stream. Text that is no message is
/// passed over, and a message that is too long for any rule file comes out empty.
std::optional<std::string> read_message(std::istream& stream);
void write_message(std::ostream& stream, std::string_view content);

/// JSON text with U+FFFD, which is as wide, for each half of a surrogate pair that stands alone.
/// An editor's buffer may hold one, and refusing that edit would put our copy out of step for good.
std::string without_lone_surrogates(std::string json);

/// A URI of another scheme, such as an unsaved buffer's, stands for itself.
std::string path_of_uri(std::string_view uri);
std::string uri_of_path(std::string_view path);

}  // namespace regraft::tools::lsp
