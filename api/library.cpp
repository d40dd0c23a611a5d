#include "api/library.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>

#include "builtin/builtins.h"
#include "dsl/image/image.h"
#include "formats/hlo/structures.h"
#include "formats/onnx/signatures.h"
#include "regraft/plugin.h"
#include "regraft/regraft.h"

/// Laid out in shipped_data.cpp.in.
extern "C" const char regraft_shipped_files[];
/// Null in a build that prepares none. See cmake/PrepareRules.cmake.
extern "C" const char* const regraft_shipped_image;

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

dsl::Image& shipped_image() {
  static auto& instance = *new dsl::Image(regraft_shipped_image, shipped_builtins());
  return instance;
}

std::shared_ptr<const OpTable> op_table(std::string_view dialect) {
  if (regraft_shipped_image != nullptr) return shipped_image().op_table(dialect);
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
  return tables[folder] = dsl::load_op_table(files, shipped_builtins());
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
    const Registry* const first = all_.empty() ? registry.get() : all_.front().builtins;
    latest_ = &all_.emplace_back(dsl::Environment{.builtins = registry.release(),
                                                  .shipped_builtins = first,
                                                  .shipped = shipped_files(),
                                                  .op_table = op_table});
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
const Registry& shipped_builtins() { return *environment().shipped_builtins; }
const dsl::Environment& environment() { return editions().latest(); }
void publish_builtins(std::unique_ptr<const Registry> all) { editions().publish(std::move(all)); }

std::shared_ptr<const Program> prepared_program(std::string_view name) {
  return regraft_shipped_image != nullptr ? shipped_image().program(name) : nullptr;
}

std::string image_of_shipped_files() {
  std::vector<dsl::DialectTable> tables;
  std::vector<std::shared_ptr<const Program>> programs;
  for (const auto& [path, text] : environment().shipped) {
    const std::string folder(path.substr(0, path.find('/')));
    if (std::ranges::count(tables, folder, &dsl::DialectTable::dialect) == 0) {
      if (auto ops = op_table(folder)) tables.push_back({folder, std::move(ops)});
    }
    if (std::ranges::count(path, '/') != 1 || !path.ends_with(".graft")) continue;
    // No file on disk is to stand in for it.
    const dsl::Source source{.name = std::string(path.substr(0, path.rfind('.')))};
    const dsl::Options options{.snapshot = std::make_shared<dsl::Snapshot>()};
    options.snapshot->files.emplace(source.name, std::nullopt);
    dsl::Loaded loaded = dsl::load(source, environment(), options);
    if (!loaded.program) throw Error(fmt::to_string(fmt::join(loaded.errors, "\n")));
    // Rules for any dialect are lowered anew for each.
    if (loaded.program->dialect != "any") programs.push_back(std::move(loaded.program));
  }
  return dsl::write_image(tables, programs, shipped_builtins());
}

}  // namespace api
}  // namespace regraft
