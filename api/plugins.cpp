#include <fmt/core.h>

#include <boost/dll/shared_library.hpp>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "api/host.h"
#include "api/library.h"
#include "regraft/plugin.h"
#include "regraft/regraft.h"

namespace regraft {
namespace {

using boost::dll::shared_library;

std::mutex mutex;
std::map<shared_library::native_handle_t, std::filesystem::path> registered;
std::vector<std::filesystem::path> scripts;
/// The names of shipped builtins that plugins have taken.
std::set<std::string> taken;

// A plugin may be older than a shipped builtin of the same name, so its own hides that one.
void publish_with(const Registry& added, bool may_replace = false) {
  const auto may_hide = [](const std::string& name) {
    return api::shipped_builtins().find(name) != nullptr && !taken.contains(name);
  };
  auto extended = std::make_unique<Registry>();
  for (const detail::Builtin& old : api::builtins().all()) {
    if (added.find(old.name) == nullptr || !(may_replace || may_hide(old.name))) {
      extended->add(old.signature, old.description, old);
    }
  }
  for (const detail::Builtin& own : added.all()) extended->add(own.signature, own.description, own);
  for (const detail::Builtin& own : added.all()) {
    if (may_hide(own.name)) taken.insert(own.name);
  }
  api::publish_builtins(std::move(extended));
}

void register_plugin(const shared_library& plugin) {
  // These are the names that REGRAFT_PLUGIN defines.
  constexpr const char* kInterface = "regraft_plugin_interface";
  constexpr const char* kRegister = "regraft_plugin_register";
  if (!plugin.has(kInterface) || !plugin.has(kRegister)) {
    throw Error("it is not a Regraft plugin, for it has no REGRAFT_PLUGIN entry point");
  }
  if (const int found = plugin.get<int()>(kInterface)(); found != kPluginInterfaceVersion) {
    throw Error(fmt::format(
        "it was built for plugin interface version {}, but this Regraft has version {}; rebuild it",
        found, kPluginInterfaceVersion));
  }
  // Other threads go on with the builtins that they have, and a plugin that fails adds none.
  Registry added;
  plugin.get<void(Registry&)>(kRegister)(added);
  publish_with(added);
}

void load_library(const std::filesystem::path& library) {
  // Builtins, their results and their exceptions hold a plugin's code, so none is ever unloaded.
  static auto& opened = *new std::deque<shared_library>;
  const std::scoped_lock lock(mutex);
  // Lazy binding lets a plugin for another interface load far enough to say so.
  const shared_library& plugin = opened.emplace_back(library, boost::dll::load_mode::rtld_lazy);
  if (registered.contains(plugin.native())) return;
  register_plugin(plugin);
  registered.emplace(plugin.native(), std::filesystem::absolute(library));
}

void load_script(const std::filesystem::path& script) {
  api::host_for("it").run_script(script);
  const std::scoped_lock lock(mutex);
  scripts.push_back(std::filesystem::absolute(script));
}

}  // namespace

std::vector<std::filesystem::path> api::plugin_files() {
  const std::scoped_lock lock(mutex);
  std::vector<std::filesystem::path> files = scripts;
  for (const auto& entry : registered) files.push_back(entry.second);
  return files;
}

void api::define_builtin(const detail::Builtin& builtin, bool may_replace) {
  Registry added;
  added.add(builtin.signature, builtin.description, builtin);
  const std::scoped_lock lock(mutex);
  publish_with(added, may_replace);
}

void load_plugin(const std::filesystem::path& library) {
  try {
    api::is_script(library) ? load_script(library) : load_library(library);
  } catch (const std::exception& error) {
    throw Error(fmt::format("cannot load the plugin {}: {}", library.string(), error.what()));
  }
}

}  // namespace regraft
