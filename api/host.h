// What Python does for the library, in a process that has loaded Regraft's package.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "regraft/plugin.h"

namespace regraft::api {

class Host {
 public:
  virtual ~Host() = default;

  /// Runs a plugin that is written in Python.
  virtual void run_script(const std::filesystem::path& script) const = 0;

  /// These convert between HLO text and a format that `is_converted`. `original` is what the text
  /// was made from if that had the same format, and else empty.
  virtual std::string to_text(std::string_view format, std::string_view bytes) const = 0;
  virtual std::string from_text(std::string_view format, std::string_view text,
                                std::string_view original) const = 0;
};

/// The host must last as long as the process.
void set_host(const Host& host);
bool has_host();
/// Throws `Error`, saying that `what` needs Python, if there is none.
const Host& host_for(std::string_view what);

/// Whether a plugin is written in Python.
bool is_script(const std::filesystem::path& plugin);
/// Whether a file of this name, or in this format if one is named, is converted by the host.
bool is_converted(const std::filesystem::path& path, std::string_view format);

/// Adds a builtin of the host's, which has its signature and description. It replaces one of that
/// name only if `may_replace`.
void define_builtin(const detail::Builtin& builtin, bool may_replace);

}  // namespace regraft::api
