#include "cli/commands.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <deque>
#include <iostream>

namespace regraft::cli {
namespace {

/// None is ever destroyed.
std::deque<Model>& models_read() {
  static auto& models = *new std::deque<Model>;
  return models;
}

Status print(const tools::Answer& answer) {
  verify_inputs();
  std::fwrite(answer.text.data(), 1, answer.text.size(), stdout);
  return answer.positive ? kSuccess : kNegative;
}

Rules rules_for_input(const Arguments& arguments) {
  const tools::Route route = tools::route(arguments.input, {}, arguments.model.format);
  return api::load_rules(arguments.rules, arguments.settings, route.dialect)
      .without(arguments.skipped);
}

}  // namespace

Model& read_model(const std::string& path, const ModelOptions& options,
                  const InterfaceOptions& interface) {
  Model& model = models_read().emplace_back(Model::read(path, options));
  api::edit_interface(model, parse_edits(interface, model), options.keep);
  return model;
}

void verify_inputs() {
  for (const Model& model : models_read()) api::verify_input(model);
}

Status find(const Arguments& arguments) {
  Model& model = read_model(arguments.input, arguments.model, arguments.interface);
  if (!arguments.json) return print(tools::list_matches(model, arguments.pattern, arguments.where));
  const std::vector<Match> matches = model.find(arguments.pattern, arguments.where);
  return print({tools::to_json(matches) + '\n', !matches.empty()});
}

Status explain(const Arguments& arguments) {
  if (arguments.rules.empty()) throw Error("explain needs rules: give -r RULES or -e TEXT");
  const Rules rules = rules_for_input(arguments);
  Model& model = read_model(arguments.input, arguments.model, arguments.interface);
  return print(tools::explain(model, rules, arguments.rule, arguments.focus.node));
}

Status check(const Arguments& arguments) {
  Status status = kSuccess;
  for (const std::string& rules : arguments.rule_sets) {
    const api::Findings findings = api::check(rules, arguments.model.format);
    for (const std::string& error : findings.errors) fmt::print(stderr, "{}\n", error);
    for (const std::string& warning : findings.warnings) fmt::print(stderr, "{}\n", warning);
    if (findings.errors.empty() && findings.warnings.empty()) {
      fmt::print("{}: ok\n", rules);
    } else {
      fmt::print("{}: {}, {}\n", rules, tools::counted(findings.errors.size(), "error"),
                 tools::counted(findings.warnings.size(), "warning"));
    }
    std::fflush(stdout);
    if (!findings.errors.empty()) status = kFailure;
  }
  return status;
}

Status format(const Arguments& arguments) {
  Status status = kSuccess;
  for (const std::string& path : arguments.rule_sets) {
    try {
      if (tools::format_rules(path, arguments.dry_run) || !arguments.dry_run) continue;
      fmt::print("{}: would change\n", path);
      status = std::max(status, kNegative);
    } catch (const Error& error) {
      fmt::print(stderr, "{}\n", error.what());
      status = kFailure;
    }
  }
  return status;
}

Status serve_editor(const Arguments& /*arguments*/) {
  return tools::serve_editor(std::cin, std::cout) ? kSuccess : kNegative;
}

Status test(const Arguments& arguments) {
  std::vector<std::string> rules = arguments.rule_sets;
  for (const api::RuleSource& source : arguments.rules) rules.push_back(source.text);
  if (rules.empty()) throw Error("test needs rules: give a file or a shipped name");
  return print(tools::run_tests(
      rules, {arguments.settings, arguments.model, arguments.emit, arguments.skipped}));
}

Status show(const Arguments& arguments) {
  const Model& model = read_model(arguments.input, arguments.model, arguments.interface);
  if (arguments.output.empty()) return print({tools::show(model, arguments.focus)});
  tools::draw(model, arguments.focus, arguments.output);
  return kSuccess;
}

Status diff(const Arguments& arguments) {
  if (arguments.input == "-" && arguments.other_input == "-") {
    throw Error("only one of the two graphs can come from standard input");
  }
  const Model& before = read_model(arguments.input, arguments.model);
  const Model& after = read_model(arguments.other_input, arguments.model);
  tools::Answer answer = tools::diff(before, after, arguments.output);
  if (arguments.output == "-") answer.text.clear();
  return print(answer);
}

Status analyze(const Arguments& arguments) {
  const Rules rules = rules_for_input(arguments);
  Model& model = read_model(arguments.input, arguments.model, arguments.interface);
  return print({tools::analyze(model, arguments.analysis, rules) + '\n'});
}

Status list(const Arguments& arguments) {
  return print({arguments.rule_sets.empty() ? tools::list_library()
                                            : tools::list_rules(arguments.rule_sets.front())});
}

}  // namespace regraft::cli
