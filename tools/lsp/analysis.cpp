#include "tools/lsp/analysis.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "api/library.h"
#include "dsl/importer.h"

namespace regraft::tools::lsp {

std::string identity_of(const std::string& path) {
  std::error_code error;
  const std::filesystem::path resolved = std::filesystem::weakly_canonical(path, error);
  return error ? path : resolved.string();
}

Analysis::Analysis(const std::string& path, const Buffers& buffers) : path_(path) {
  const std::string identity = identity_of(path);
  snapshot_->files[path] = dsl::Snapshot::File{identity, buffers.at(identity)};
  read(buffers);
  tokens_ = dsl::tokenize(file().text);
  for (const auto& one : modules_) {
    for (const dsl::Declaration& declaration : one->file().declarations) {
      const std::string& name = declaration.name().text;
      if (declaration.syntax.is(dsl::Syntax::Kind::Dialect) && name != "any") dialect_ = name;
    }
  }
}

/// Which files are imported shows only in reading, so it reads until none is older than its buffer.
void Analysis::read(const Buffers& buffers) {
  for (bool is_stale = true; is_stale;) {
    modules_.clear();
    files_.clear();
    dsl::Diagnostics diagnostics;
    modules_ =
        dsl::read_modules({.name = path_}, api::environment(), *snapshot_, files_, diagnostics);
    if (modules_.empty()) throw Error(diagnostics.errors().front());
    is_stale = false;
    for (auto& [path, file] : snapshot_->files) {
      const auto buffer = buffers.find(identity_of(path));
      if (buffer == buffers.end() || (file && file->text == buffer->second)) continue;
      file = dsl::Snapshot::File{buffer->first, buffer->second};
      is_stale = true;
    }
  }
}

bool Analysis::reads(const std::string& identity) const {
  return std::ranges::any_of(snapshot_->files,
                             [&](const auto& file) { return identity_of(file.first) == identity; });
}

const dsl::Declaration* Analysis::import_of(const std::string& file_name) const {
  // A module stands after those that it imports.
  std::set<const dsl::Module*> leading;
  const auto leads = [&](const dsl::Module::Import& one) { return leading.contains(one.module); };
  for (const auto& one : modules_) {
    if (one->file().source->name == file_name || std::ranges::any_of(one->imports(), leads)) {
      leading.insert(one.get());
    }
  }
  const auto found = std::ranges::find_if(module().imports(), leads);
  return found == module().imports().end() ? nullptr : found->declaration;
}

std::vector<dsl::Finding> Analysis::findings() const {
  std::vector<dsl::Finding> all =
      dsl::load({.name = path_}, api::environment(),
                {.thorough = true, .strict = true, .snapshot = snapshot_})
          .findings;
  for (dsl::Finding& finding : all) {
    if (finding.file == file().name) continue;
    const dsl::Declaration* import = import_of(finding.file);
    const Span span = import != nullptr ? import->name().span : Span();
    if (!finding.file.empty())
      finding.message = fmt::format("{}: {}", finding.place, finding.message);
    finding.begin = span.begin;
    finding.end = span.end;
  }
  return all;
}

}  // namespace regraft::tools::lsp
