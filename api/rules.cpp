#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "api/access.h"
#include "api/internal.h"
#include "api/known_formats.h"
#include "api/library.h"

namespace regraft {
namespace api {
namespace {

using Kind = dsl::Source::Kind;

Rules load_one(dsl::Source source, const Settings& settings) {
  RuleSets sets;
  sets.all.push_back(
      std::make_unique<RuleSet>(std::move(source), dsl::Options{.settings = settings}));
  refuse_unknown_settings(sets, settings);
  return Access::rules(std::move(sets));
}

const std::shared_ptr<const OpTable>& ops_of(Document& document) {
  if (!document.ops) document.ops = environment().op_table(document.graph->dialect_name());
  return document.ops;
}

dsl::Loaded load_or_throw(const dsl::Source& source, const dsl::Options& options) {
  dsl::Loaded loaded = dsl::load(source, environment(), options);
  if (!loaded.program) throw SourceError(fmt::to_string(fmt::join(loaded.errors, "\n")));
  return loaded;
}

bool has_only_dialect_ops(const Program& program, const std::shared_ptr<const OpTable>& ops) {
  return !ops || ops == environment().op_table(program.dialect);
}

/// Null unless the build has prepared what loading would give.
SharedProgram find_prepared(const dsl::Source& source, const dsl::Options& options) {
  if (source.kind != Kind::Named || options.thorough || options.strict ||
      !options.overrides.empty() || !options.skipped.empty() || !options.snapshot->files.empty()) {
    return nullptr;
  }
  SharedProgram program = prepared_program(source.name);
  if (!program || (!options.dialect.empty() && options.dialect != program->dialect) ||
      !has_only_dialect_ops(*program, options.ops)) {
    return nullptr;
  }
  for (const auto& [key, value] : options.settings) {
    if (std::ranges::count(program->params, key, &Param::name) > 0) return nullptr;
  }
  // A file of that name comes first.
  std::error_code ignored;
  if (std::filesystem::exists(source.name, ignored)) return nullptr;
  options.snapshot->files.emplace(source.name, std::nullopt);
  return program;
}

std::vector<SharedProgram> lower_each(Model& model, const Rules& rules,
                                      decltype(&RuleSet::program_for) lower) {
  const RuleSets& sets = Access::sets(rules);
  Document& document = Access::document(model);
  protect_rule_files(sets, document.other_files);

  std::vector<SharedProgram> programs;
  programs.reserve(sets.all.size());
  for (const auto& set : sets.all) {
    programs.push_back((*set.*lower)(document.graph->dialect_name(), ops_of(document)));
    document.programs.push_back(programs.back());
    document.ops = programs.back()->ops;
  }
  return programs;
}

}  // namespace

SharedProgram load_program(const dsl::Source& source, const dsl::Options& options) {
  return load_or_throw(source, options).program;
}

RuleSet::RuleSet(dsl::Source source, dsl::Options options)
    : source_(std::move(source)), options_(std::move(options)) {
  // A copy, since the set that it comes from may be in use in another thread.
  options_.snapshot =
      std::make_shared<dsl::Snapshot>(options_.snapshot ? *options_.snapshot : dsl::Snapshot());
  prepared_ = find_prepared(source_, options_);
  if (!prepared_) loaded();
}

const dsl::Loaded& RuleSet::loaded() const {
  const std::scoped_lock lock(mutex_);
  if (loaded_.program) return loaded_;
  loaded_ = load_or_throw(source_, options_);
  const std::string& dialect = loaded_.program->dialect;
  latest_[dialect] = {options_.ops ? options_.ops : environment().op_table(dialect),
                      loaded_.program};
  return loaded_;
}

SharedProgram RuleSet::runnable_for(std::string_view dialect,
                                    const std::shared_ptr<const OpTable>& ops) const {
  const bool fits = prepared_ && prepared_->dialect == dialect &&
                    (ops == prepared_->ops || has_only_dialect_ops(*prepared_, ops));
  return fits ? prepared_ : program_for(dialect, ops);
}

SharedProgram RuleSet::program_for(std::string_view dialect,
                                   const std::shared_ptr<const OpTable>& ops) const {
  const std::scoped_lock lock(mutex_);
  loaded();
  Lowered& latest = latest_[std::string(dialect)];
  if (!latest.program || (latest.base != ops && latest.program->ops != ops)) {
    // This also refuses rules for another dialect.
    dsl::Options options = options_;
    options.dialect = dialect;
    options.ops = ops;
    latest = {ops, load_program(source_, options)};
  }
  return latest.program;
}

void refuse_unknown_settings(const RuleSets& sets, const Settings& settings) {
  std::vector<std::string_view> params;
  for (const auto& set : sets.all) {
    for (const Param& param : set->summary().params) params.push_back(param.name);
  }
  for (const auto& [key, value] : settings) {
    if (std::ranges::count(params, key) > 0) continue;
    std::string advice = suggest(key, params);
    if (advice.empty()) {
      advice = params.empty() ? "; the rules have none"
                              : fmt::format("; the params are {}", fmt::join(params, ", "));
    }
    throw Error(fmt::format("unknown param '{}'{}", key, advice));
  }
}

void refuse_unknown_steps(const RuleSets& sets, const std::vector<std::string>& names) {
  std::vector<std::string_view> known;
  for (const auto& set : sets.all) {
    known.insert(known.end(), set->steps().names.begin(), set->steps().names.end());
  }
  for (const std::string& name : names) {
    if (std::ranges::count(known, name) > 0) continue;
    std::string advice = suggest(name, known);
    if (advice.empty())
      advice = known.empty() ? "; no rules are given" : "; see `regraft list RULES`";
    throw Error(fmt::format("cannot skip '{}': no rule or pass has that name{}", name, advice));
  }
}

void protect_rule_files(const RuleSets& sets, ProtectedFiles& files) {
  for (const auto& set : sets.all) {
    for (const auto& [path, file] : set->options().snapshot->files) {
      if (file) files.add(file->identity, "rules");
    }
  }
}

std::vector<SharedProgram> programs_for(Model& model, const Rules& rules) {
  return lower_each(model, rules, &RuleSet::program_for);
}

std::vector<SharedProgram> runnables_for(Model& model, const Rules& rules) {
  return lower_each(model, rules, &RuleSet::runnable_for);
}

const Program& pattern_for(Model& model, const std::string& pattern, const std::string& where) {
  Document& document = Access::document(model);
  return *document.programs.emplace_back(load_program(
      {.kind = Kind::Pattern, .name = "<pattern>", .text = pattern, .condition = where},
      {.dialect = std::string(document.graph->dialect_name()), .ops = ops_of(document)}));
}

Rules load_rules(const std::vector<RuleSource>& sources, const Settings& settings,
                 std::string_view dialect) {
  RuleSets sets;
  dsl::Options options{.dialect = std::string(dialect), .settings = settings};
  for (const RuleSource& source : sources) {
    sets.all.push_back(std::make_unique<RuleSet>(
        source.is_clauses ? dsl::Source{.kind = Kind::Clauses, .name = "-e", .text = source.text}
                          : dsl::Source{.name = source.text},
        options));
    options.ops = sets.all.back()->summary().ops;
  }
  refuse_unknown_settings(sets, settings);
  return Access::rules(std::move(sets));
}

Findings check(const std::string& rules, std::string_view format) {
  dsl::Options options{.thorough = true, .strict = true};
  if (!format.empty()) options.dialect = format_named(format).dialect;
  try {
    dsl::Loaded loaded = dsl::load({.name = rules}, environment(), options);
    return {std::move(loaded.errors), std::move(loaded.warnings)};
  } catch (const Error& error) {
    return {.errors = {error.what()}};
  }
}

}  // namespace api

Rules::Rules() : sets_(std::make_shared<api::RuleSets>()) {}

Rules Rules::without(const std::vector<std::string>& names) const {
  if (names.empty()) return *this;
  api::refuse_unknown_steps(*sets_, names);
  api::RuleSets sets;
  for (const auto& set : sets_->all) {
    dsl::Options options = set->options();
    options.skipped.insert(options.skipped.end(), names.begin(), names.end());
    if (!sets.all.empty()) options.ops = sets.all.back()->summary().ops;
    sets.all.push_back(std::make_unique<api::RuleSet>(set->source(), std::move(options)));
  }
  return api::Access::rules(std::move(sets));
}

Rules Rules::load(const std::string& name_or_path, const Settings& settings) {
  return api::load_one({.name = name_or_path}, settings);
}

Rules Rules::parse(std::string text, const Settings& settings) {
  return api::load_one({.kind = api::Kind::Text, .name = "<rules>", .text = std::move(text)},
                       settings);
}

Rules Rules::parse_yaml(std::string text, const Settings& settings) {
  return api::load_one({.kind = api::Kind::Yaml, .name = "<rules>", .text = std::move(text)},
                       settings);
}

}  // namespace regraft
