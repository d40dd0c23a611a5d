#include "dsl/loader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/range/adaptor/reversed.hpp>
#include <unordered_map>

#include "dsl/check/fact_names.h"
#include "dsl/check/warnings.h"
#include "dsl/importer.h"
#include "dsl/lower/expressions.h"
#include "dsl/lower/ops.h"
#include "dsl/lower/params.h"
#include "dsl/lower/patterns.h"
#include "dsl/lower/rules.h"
#include "dsl/lower/strategies.h"
#include "dsl/lower/test_blocks.h"

namespace regraft::dsl {
namespace {

using Kind = Syntax::Kind;

constexpr std::string_view kAnyDialect = "any";

/// Takes the modules through each stage of lowering in turn.
class Loader {
 public:
  Loader(const Environment& environment, const Options& options)
      : environment_(environment), options_(options) {
    workspace_.builtins = environment.builtins;
    workspace_.shipped_builtins = environment.shipped_builtins;
    workspace_.strict = options.strict;
    workspace_.skipped = options.skipped;
    workspace_.all_tables = [&environment] {
      std::vector<std::shared_ptr<const OpTable>> tables;
      for (const std::string_view name : dialect_names(environment)) {
        tables.push_back(environment.op_table(name));
      }
      return tables;
    };
  }

  Loaded load(const Source& source) && {
    program_->name = source.name;
    Snapshot unshared;
    modules_ = read_modules(source, environment_, options_.snapshot ? *options_.snapshot : unshared,
                            program_->files, diagnostics());
    if (!modules_.empty()) lower(options_.thorough && source.kind != Source::Kind::Pattern);
    Loaded loaded{.errors = diagnostics().errors(), .steps = std::move(workspace_.steps)};
    if (options_.thorough) loaded.warnings = diagnostics().warnings();
    if (options_.strict) loaded.findings = diagnostics().findings();
    if (loaded.errors.empty()) loaded.program = std::move(program_);
    return loaded;
  }

 private:
  Diagnostics& diagnostics() { return workspace_.diagnostics; }

  void lower(bool thorough) {
    const Context root(workspace_, *modules_.back());
    program_->documentation = root.module().file().documentation;
    if (!settle_dialect()) return;
    program_->params = settle_params(workspace_, modules_, options_);
    for (const auto& module : modules_) declare_functions(*module, program_->functions);
    declare_ops();
    for (const auto& module : modules_) lower_functions({workspace_, *module});
    workspace_.has_functions = true;
    for (const auto& module : modules_) {
      lower_module(*module, thorough && module == modules_.back());
    }
    program_->main = lower_main(root);
    note_steps();
    if (!thorough) return;
    program_->tests = lower_tests(root);
    warn_of_shadowed_rules(root, *program_, sound_rules_);
    for (const Rule* rule : sound_rules_) warn_of_dropped_attributes(root, *rule);
  }

  void note_steps() {
    Steps& steps = workspace_.steps;
    for (const Rule& rule : program_->rules) {
      steps.names.insert(rule.name);
      if (std::ranges::count(options_.skipped, rule.name) != 0) steps.silenced.insert(rule.name);
    }
    for_each_rule(program_->main, [&](const Rule& rule) { steps.silenced.erase(rule.name); });
  }

  /// False if the files are for another kind of graph, when all their ops would seem unknown.
  bool settle_dialect() {
    program_->dialect = options_.dialect == kAnyDialect ? "" : options_.dialect;
    const Syntax* first = nullptr;
    for (const auto& module : boost::adaptors::reverse(modules_)) {
      for (const Declaration& declaration : module->file().declarations) {
        const Syntax& name = declaration.name();
        if (!declaration.syntax.is(Kind::Dialect) || name.text == kAnyDialect) continue;
        if (environment_.op_table(name.text) == nullptr) {
          diagnostics().error(name.span,
                              fmt::format("unknown dialect '{}'; there are {} and any", name.text,
                                          fmt::join(dialect_names(environment_), ", ")));
        } else if (program_->dialect.empty() || program_->dialect == name.text) {
          program_->dialect = name.text;
          if (first == nullptr) first = &name;
        } else {
          refuse_dialect(name, first);
          return false;
        }
      }
    }
    if (program_->dialect.empty()) program_->dialect = kAnyDialect;
    return true;
  }

  void refuse_dialect(const Syntax& name, const Syntax* first) {
    diagnostics().error(name.span,
                        fmt::format("these rules are for {}, but {} {}", name.text,
                                    first != nullptr ? "are used with rules for" : "the graph is",
                                    program_->dialect),
                        first != nullptr ? first->span : Span(), "as this says");
  }

  void declare_ops() {
    std::vector<std::string_view> names;
    std::unordered_map<std::string_view, std::vector<OpDeclaration>> by_name;
    for (const auto& module : modules_) {
      const Context context(workspace_, *module);
      for (const Declaration& declaration : module->file().declarations) {
        if (!declaration.syntax.is(Kind::Op)) continue;
        const Syntax& name = declaration.name();
        if (!names_op(name)) context.error(name, "an op's name starts with a capital");
        check_facts(context, declaration.syntax);
        std::vector<OpDeclaration>& alike = by_name[name.text];
        if (alike.empty()) names.emplace_back(name.text);
        alike.push_back({context, &declaration.syntax});
      }
    }
    auto base = options_.ops;
    if (!base && program_->dialect != kAnyDialect) base = environment_.op_table(program_->dialect);
    auto table = std::make_shared<OpTable>(base);
    for (const std::string_view name : names) {
      const auto inherited = base ? base->versions(Symbol(name)) : std::span<const OpInfo>();
      for (OpInfo& op : lower_op(by_name[name], inherited)) table->declare(std::move(op));
    }
    workspace_.has_dialect = base != nullptr;
    program_->ops = workspace_.ops = names.empty() && base ? base : table;
  }

  void check_facts(const Context& context, const Syntax& op) {
    if (!options_.strict || std::ranges::count(op.children, Kind::Fact, &Syntax::kind) == 0) return;
    if (!fact_names_) fact_names_.emplace(environment_.shipped);
    fact_names_->check(context, op);
  }

  void lower_module(Module& module, bool warn) {
    const Context context(workspace_, module);

    check_named_patterns(context);
    for (Definition& definition : module.definitions()) {
      if (!definition.syntax().is(Kind::Rule)) continue;
      const std::size_t errors = diagnostics().error_count();
      definition.rule =
          &program_->rules.emplace_back(lower_rule(context, *definition.declaration, warn));
      if (warn && errors == diagnostics().error_count()) sound_rules_.push_back(definition.rule);
    }
    for (const Definition& definition : module.definitions()) {
      if (!definition.syntax().is(Kind::Pass) && !definition.syntax().is(Kind::Import)) continue;
      Strategy strategy = lower_step(context, definition);
      if (&definition == module.main() && &module != modules_.back().get()) continue;
      program_->passes.push_back(
          {definition.name(), definition.declaration->documentation, std::move(strategy)});
    }
  }

  const Environment& environment_;
  const Options& options_;
  std::shared_ptr<Program> program_ = std::make_shared<Program>();
  Workspace workspace_;
  /// Not gathered unless a file states a fact.
  std::optional<FactNames> fact_names_;
  std::vector<std::unique_ptr<Module>> modules_;
  /// The source's own rules that have no errors, and so are worth a warning.
  std::vector<const Rule*> sound_rules_;
};

}  // namespace

std::vector<std::string_view> dialect_names(const Environment& environment) {
  std::vector<std::string_view> names;
  for (const auto& shipped : environment.shipped) {
    const std::string_view folder = shipped.first.substr(0, shipped.first.find('/'));
    if (std::ranges::count(names, folder) == 0 && environment.op_table(folder) != nullptr) {
      names.push_back(folder);
    }
  }
  std::ranges::sort(names);
  return names;
}

Loaded load(const Source& source, const Environment& environment, const Options& options) {
  return Loader(environment, options).load(source);
}

}  // namespace regraft::dsl
