#include <fmt/format.h>

#include <algorithm>

#include "api/access.h"
#include "api/known_formats.h"
#include "api/library.h"
#include "api/tools.h"

namespace regraft {
namespace api {
namespace {

using Kind = dsl::Source::Kind;

void refuse_unknown_settings(const RuleSets& sets) {
  std::vector<std::string_view> params;
  for (const SharedProgram& program : sets.programs) {
    for (const Param& param : program->params) params.push_back(param.name);
  }
  for (const auto& [key, value] : sets.options.settings) {
    if (std::ranges::count(params, key) > 0) continue;
    std::string advice = suggest(key, params);
    if (advice.empty()) {
      advice = params.empty() ? "; the rules have none"
                              : fmt::format("; the params are {}", fmt::join(params, ", "));
    }
    throw Error(fmt::format("unknown param '{}'{}", key, advice));
  }
}

Rules load_one(dsl::Source source, const Settings& settings) {
  return Access::rules(load_sets({std::move(source)}, {.settings = settings}));
}

}  // namespace

SharedProgram load_program(const dsl::Source& source, const dsl::Options& options) {
  const dsl::Loaded loaded = dsl::load(source, environment(), options);
  if (!loaded.program) throw SourceError(fmt::to_string(fmt::join(loaded.errors, "\n")));
  return loaded.program;
}

RuleSets load_sets(std::vector<dsl::Source> sources, dsl::Options options) {
  RuleSets sets{std::move(sources), std::move(options)};
  for (const dsl::Source& source : sets.sources) {
    sets.programs.push_back(load_program(source, sets.options));
  }
  refuse_unknown_settings(sets);
  return sets;
}

std::vector<SharedProgram> programs_for(Model& model, const Rules& rules) {
  const RuleSets& sets = Access::sets(rules);
  Document& document = Access::document(model);
  dsl::Options options = sets.options;
  options.dialect = document.graph->dialect_name();

  std::vector<SharedProgram> programs = sets.programs;
  for (std::size_t i = 0; i < programs.size(); ++i) {
    // Loading again gives rules for `any` this dialect's ops, and refuses those for another.
    if (sets.options.dialect != options.dialect && programs[i]->dialect != options.dialect) {
      programs[i] = load_program(sets.sources[i], options);
    }
    document.programs.push_back(programs[i]);
  }
  return programs;
}

const Program& pattern_for(Model& model, const std::string& pattern, const std::string& where) {
  Document& document = Access::document(model);
  return *document.programs.emplace_back(load_program(
      {.kind = Kind::Pattern, .name = "<pattern>", .text = pattern, .condition = where},
      {.dialect = std::string(document.graph->dialect_name())}));
}

Rules load_rules(const std::vector<RuleSource>& sources, const Settings& settings,
                 std::string_view dialect) {
  std::vector<dsl::Source> converted;
  converted.reserve(sources.size());
  for (const RuleSource& source : sources) {
    converted.push_back(source.is_clauses
                            ? dsl::Source{.kind = Kind::Clauses, .name = "-e", .text = source.text}
                            : dsl::Source{.name = source.text});
  }
  return Access::rules(
      load_sets(std::move(converted), {.dialect = std::string(dialect), .settings = settings}));
}

Findings check(const std::string& rules, std::string_view format) {
  dsl::Options options{.thorough = true};
  if (!format.empty()) options.dialect = format_named(format).dialect;
  try {
    dsl::Loaded loaded = dsl::load({.name = rules}, environment(), options);
    return {std::move(loaded.errors), std::move(loaded.warnings)};
  } catch (const Error& error) {
    return {.errors = {error.what()}};
  }
}

}  // namespace api

Rules Rules::load(const std::string& name_or_path, const Settings& settings) {
  return api::load_one({.name = name_or_path}, settings);
}

Rules Rules::parse(std::string text, const Settings& settings) {
  return api::load_one({.kind = api::Kind::Dsl, .name = "<rules>", .text = std::move(text)},
                       settings);
}

Rules Rules::parse_yaml(std::string text, const Settings& settings) {
  return api::load_one({.kind = api::Kind::Yaml, .name = "<rules>", .text = std::move(text)},
                       settings);
}

}  // namespace regraft
