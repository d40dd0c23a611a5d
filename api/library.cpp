#include "api/library.h"

#include <fmt/core.h>

#include <cstdint>
#include <cstring>
#include <map>
#include <mutex>

#include "builtin/builtins.h"
#include "regraft/plugin.h"
#include "regraft/regraft.h"

/// Laid out in shipped_data.cpp.in.
extern "C" const char regraft_shipped_files[];

namespace regraft {

std::string_view version() { return REGRAFT_VERSION; }

namespace api {
namespace {

using Files = decltype(dsl::Environment::shipped);

Files shipped_files() {
  Files files;
  for (const char* next = regraft_shipped_files; *next != '\0';) {
    const std::string_view name = next;
    next += name.size() + 1;
    std::uint32_t size = 0;
    std::memcpy(&size, next, sizeof size);
    next += sizeof size;
    files.emplace_back(name, std::string_view(next, size));
    next += size;
  }
  return files;
}

std::shared_ptr<const OpTable> op_table(std::string_view dialect) {
  static std::mutex mutex;
  static std::map<std::string, std::shared_ptr<const OpTable>> tables;

  const std::string folder = fmt::format("{}/ops/", dialect);
  const std::lock_guard lock(mutex);
  if (const auto found = tables.find(folder); found != tables.end()) return found->second;
  Files files;
  for (const auto& file : environment().shipped) {
    if (file.first.starts_with(folder)) files.push_back(file);
  }
  if (files.empty()) return nullptr;
  return tables[folder] = dsl::load_op_table(files, builtins());
}

}  // namespace

Registry& builtins() {
  static Registry registry = [] {
    Registry shipped;
    builtin::register_all(shipped);
    return shipped;
  }();
  return registry;
}

const dsl::Environment& environment() {
  static const dsl::Environment instance{
      .builtins = &builtins(), .shipped = shipped_files(), .op_table = op_table};
  return instance;
}

}  // namespace api
}  // namespace regraft
