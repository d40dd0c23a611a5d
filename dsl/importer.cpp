#include "dsl/importer.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <unordered_map>

#include "dsl/parse/comments.h"
#include "dsl/parse/parser.h"
#include "dsl/rule_file.h"
#include "dsl/yaml/document.h"
#include "dsl/yaml/reader.h"
#include "regraft/limits.h"

namespace regraft::dsl {
namespace {

namespace fs = std::filesystem;
using Kind = Syntax::Kind;

constexpr std::string_view kExtension = ".graft";

/// A file that has been found.
struct Origin {
  std::string name;
  /// The same for every way to name the file.
  std::string identity;
  std::string_view text;
  bool is_shipped = false;
};

std::optional<Snapshot::File> look_on_disk(const std::string& path, bool imported) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  // The command line may name a pipe, but an import must not wait on one.
  if (!fs::is_regular_file(status) && (imported || !fs::is_fifo(status))) return std::nullopt;
  return Snapshot::File{fs::canonical(path, ignored).string(), read_rule_file(path)};
}

/// A file that holds one rule with these clauses.
SyntaxFile single_rule(std::string name, Syntax block) {
  const Span span = block.span;
  Syntax rule{.kind = Kind::Rule, .span = span};
  rule.children.push_back({.kind = Kind::Name, .span = span, .text = std::move(name)});
  rule.children.push_back(std::move(block));
  SyntaxFile file;
  file.declarations.push_back({std::move(rule)});
  return file;
}

class Importer {
 public:
  Importer(const Environment& environment, Snapshot& snapshot, std::deque<SourceFile>& files,
           Diagnostics& diagnostics)
      : environment_(environment), snapshot_(snapshot), files_(files), diagnostics_(diagnostics) {}

  std::vector<std::unique_ptr<Module>> run(const Source& source) && {
    if (source.kind == Source::Kind::Named) {
      open(source.name, nullptr, {});
    } else {
      link(parse_text(source), {.name = source.name});
    }
    return std::move(modules_);
  }

 private:
  SourceFile& add_file(std::string name, std::string text) {
    return files_.emplace_back(SourceFile{std::move(name), cleaned(std::move(text))});
  }

  SyntaxFile parse_file(const SourceFile& file, bool yaml) {
    SyntaxFile syntax = yaml ? read_yaml(file, diagnostics_)
                             : parse_declarations(Fragment::whole(file), diagnostics_);
    syntax.documentation = opening_comment(file.text);
    syntax.source = &file;
    return syntax;
  }

  SyntaxFile parse_text(const Source& source) {
    const SourceFile& file = add_file(source.name, source.text);
    if (source.kind == Source::Kind::Clauses) {
      auto block = parse(Production::Clauses, Fragment::whole(file), diagnostics_);
      return block ? single_rule(source.name, std::move(*block)) : SyntaxFile();
    }
    if (source.kind != Source::Kind::Pattern) {
      return parse_file(file, source.kind == Source::Kind::Text
                                  ? starts_as_yaml(file)
                                  : source.kind == Source::Kind::Yaml);
    }
    Syntax block{.kind = Kind::Block, .span = {.file = &file}};
    if (!add_clause(Kind::Match, file, block)) return {};
    if (!source.condition.empty()) {
      add_clause(Kind::Where, add_file("--where", source.condition), block);
    }
    return single_rule(source.name, std::move(block));
  }

  bool add_clause(Kind kind, const SourceFile& file, Syntax& block) {
    auto term = parse(Production::Term, Fragment::whole(file), diagnostics_);
    if (term) block.children.push_back({.kind = kind, .span = term->span, .children = {*term}});
    return term.has_value();
  }

  std::optional<Origin> find_shipped(const std::string& name) const {
    const std::string path = name.ends_with(kExtension) ? name : name + std::string(kExtension);
    for (const auto& [shipped, text] : environment_.shipped) {
      if (shipped == path) return Origin{path, "shipped " + path, text, true};
    }
    return std::nullopt;
  }

  std::optional<Origin> find_on_disk(const std::string& path, bool imported) const {
    auto found = snapshot_.files.find(path);
    if (found == snapshot_.files.end()) {
      found = snapshot_.files.emplace(path, look_on_disk(path, imported)).first;
    }
    if (!found->second) return std::nullopt;
    return Origin{path, found->second->identity, found->second->text};
  }

  Origin find(const std::string& name, const Origin* importer) const {
    const std::string path = importer != nullptr ? path_beside(importer->name, name) : name;
    std::optional<Origin> found = importer != nullptr && importer->is_shipped
                                      ? find_shipped(path)
                                      : find_on_disk(path, importer != nullptr);
    if (!found) found = find_shipped(name);
    if (found) return *found;
    std::vector<std::string_view> rule_sets;
    for (const auto& shipped : environment_.shipped) {
      const std::string_view candidate = shipped.first.substr(0, shipped.first.rfind('.'));
      if (std::ranges::count(candidate, '/') == 1) rule_sets.push_back(candidate);
    }
    throw Error(fmt::format("there is no rule file or shipped rule set '{}'{}", name,
                            suggest(name, rule_sets)));
  }

  /// Null, after an error at `span`, if the file cannot be had.
  const Module* open(const std::string& name, const Origin* importer, const Span& span) {
    try {
      const Origin origin = find(name, importer);
      if (const auto known = opened_.find(origin.identity); known != opened_.end()) {
        if (known->second != nullptr) return known->second;
        throw Error(fmt::format("'{}' imports itself, directly or through others", origin.name));
      }
      if (depth_ > limits::kNesting) {
        throw Error(fmt::format("imports are nested more than {} deep", limits::kNesting));
      }
      SourceFile& file = add_file(origin.name, std::string(origin.text));
      file.is_shipped = origin.is_shipped;
      const Module*& module = opened_[origin.identity];
      module = link(parse_file(file, is_yaml_name(name)), origin);
      return module;
    } catch (const Error& error) {
      diagnostics_.error(span, error.what());
      return nullptr;
    }
  }

  const Module* link(SyntaxFile syntax, const Origin& origin) {
    auto module = std::make_unique<Module>(std::move(syntax));
    module->define_all(diagnostics_);
    ++depth_;
    for (const Declaration& declaration : module->file().declarations) {
      if (!declaration.syntax.is(Kind::Import)) continue;
      const Syntax& path = declaration.name();
      module->import(declaration, open(path.text, &origin, path.span), diagnostics_);
    }
    --depth_;
    return modules_.emplace_back(std::move(module)).get();
  }

  const Environment& environment_;
  Snapshot& snapshot_;
  std::deque<SourceFile>& files_;
  Diagnostics& diagnostics_;
  std::vector<std::unique_ptr<Module>> modules_;
  /// By identity. Null while a file's own imports are being read.
  std::unordered_map<std::string, const Module*> opened_;
  std::size_t depth_ = 0;
};

}  // namespace

std::vector<std::unique_ptr<Module>> read_modules(const Source& source,
                                                  const Environment& environment,
                                                  Snapshot& snapshot, std::deque<SourceFile>& files,
                                                  Diagnostics& diagnostics) {
  return Importer(environment, snapshot, files, diagnostics).run(source);
}

std::string path_beside(const std::string& file, const std::string& relative) {
  return (fs::path(file).parent_path() / relative).string();
}

}  // namespace regraft::dsl
