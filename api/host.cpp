#include "api/host.h"

#include <fmt/core.h>

#include <atomic>

#include "api/known_formats.h"

namespace regraft::api {
namespace {

std::atomic<const Host*> current_host;

}  // namespace

void set_host(const Host& host) { current_host = &host; }
bool has_host() { return current_host != nullptr; }

const Host& host_for(std::string_view what) {
  if (has_host()) return *current_host;
  throw Error(fmt::format("{} needs Python: use the command or the Python package", what));
}

bool is_script(const std::filesystem::path& plugin) { return plugin.extension() == ".py"; }

bool is_converted(const std::filesystem::path& path, std::string_view format) {
  const Format* by_name = format_of(path);
  return (by_name != nullptr && by_name->is_converted) ||
         (!format.empty() && format_named(format).is_converted);
}

}  // namespace regraft::api
