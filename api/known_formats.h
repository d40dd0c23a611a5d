// Which format a name, a file or a dialect stands for.
#pragma once

#include <filesystem>
#include <string_view>

#include "formats/format.h"

namespace regraft::api {

/// Throws `Error`, listing the formats, if there is none of this name.
const Format& format_named(std::string_view name);
/// What a path's name says, or its being a folder; null if nothing.
const Format* format_of(const std::filesystem::path& path);
/// The named format, or else the path's. Throws `Error` if there is neither, or if the file is an
/// XLA program in a form that no format reads.
const Format& input_format(const std::filesystem::path& path, std::string_view name);
/// The file that a reader is given: `path`, or the one within it if it is a folder.
std::filesystem::path file_to_read(const std::filesystem::path& path);

/// The format in which a dialect's graphs are usually kept.
const Format& usual_format(std::string_view dialect);
/// The format in which people write a dialect's graphs.
const Format& text_format(std::string_view dialect);

}  // namespace regraft::api
