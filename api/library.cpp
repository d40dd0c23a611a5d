#include "api/library.h"

#include <fmt/core.h>

#include <atomic>
#include <cstdint>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>

#include "builtin/builtins.h"
#include "formats/hlo/structures.h"
#include "formats/onnx/signatures.h"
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
    // Only `refute` reads how to sample ops, and it has the functions that this takes.
    if (file.first.ends_with("/sampling.graft")) continue;
    if (file.first.starts_with(folder)) files.push_back(file);
  }
  if (files.empty()) return nullptr;
  return tables[folder] = dsl::load_op_table(files, builtins());
}

/// Every set of builtins that there has been. Loaded rules point into them, so none is ever freed.
class Editions {
 public:
  Editions() {
    auto shipped = std::make_unique<Registry>();
    builtin::register_all(*shipped);
    hlo::register_structures(*shipped);
    onnx::register_signatures(*shipped);
    publish(std::move(shipped));
  }

  const dsl::Environment& latest() const { return *latest_; }

  void publish(std::unique_ptr<const Registry> registry) {
    latest_ = &all_.emplace_back(dsl::Environment{
        .builtins = registry.release(), .shipped = shipped_files(), .op_table = op_table});
  }

 private:
  std::deque<dsl::Environment> all_;
  std::atomic<const dsl::Environment*> latest_;
};

Editions& editions() {
  static auto& instance = *new Editions;
  return instance;
}

}  // namespace

const Registry& builtins() { return *environment().builtins; }
const dsl::Environment& environment() { return editions().latest(); }
void publish_builtins(std::unique_ptr<const Registry> all) { editions().publish(std::move(all)); }

}  // namespace api
}  // namespace regraft
