#include "dsl/lower/test_blocks.h"

#include <fmt/core.h>

#include <unordered_map>

#include "dsl/importer.h"
#include "dsl/lower/expressions.h"
#include "dsl/lower/literals.h"
#include "dsl/lower/params.h"
#include "dsl/lower/rules.h"
#include "dsl/lower/strategies.h"

namespace regraft::dsl {
namespace {

using Kind = Syntax::Kind;

class TestLowerer {
 public:
  explicit TestLowerer(const Context& context) : context_(context) {}

  Test lower(const Syntax& syntax) && {
    test_.name = syntax[0].text;
    test_.span = syntax.span;
    for (const Syntax& clause : syntax[1].children) add(clause);
    if (!seen_.contains("given")) context_.error(syntax[0], "this test has no 'given'");
    if (!seen_.contains("expect")) context_.error(syntax[0], "this test has no 'expect'");

    test_.slot_count = scope_.size();
    return std::move(test_);
  }

 private:
  void add(const Syntax& clause) {
    switch (clause.kind) {
      case Kind::Input: add_input(clause[0], clause[1]); break;
      case Kind::Let: test_.lets.push_back(lower_let(context_, scope_, clause)); break;
      case Kind::Set: add_setting(clause[0], clause[1]); break;
      case Kind::Given:
        check_single(clause, "given");
        test_.given = graph(clause);
        break;
      case Kind::Expect:
        check_single(clause, "expect");
        test_.expected = graph(clause);
        break;
      case Kind::Opset:
        check_single(clause, "opset");
        test_.opset = lower_version(context_, clause[0]);
        break;
      default: check_single(clause, "run"); test_.strategy = lower_strategy(context_, clause[0]);
    }
  }

  void check_single(const Syntax& clause, std::string_view keyword) {
    const auto [first, added] = seen_.try_emplace(keyword, clause.span);
    if (added) return;
    context_.diagnostics().error(clause.span, fmt::format("a test has only one '{}'", keyword),
                                 first->second, "the first is here");
  }

  void add_input(const Syntax& name, const Syntax& type) {
    check_variable_name(context_, name);
    if (scope_.has(name.text)) context_.error(name, fmt::format("'{}' is taken", name.text));
    TestInput input{.name = name.text, .slot = scope_.bind(name.text, name.span)};
    if (const auto value = ExpressionLowerer::constant(context_, type)) {
      if (value->is(Datum::Kind::Type) || value->is_unknown()) {
        input.type = value->as_type();
      } else {
        context_.error(type, fmt::format("expected a type such as f32[2, 3] or f32[], found {}",
                                         describe(value->kind())));
      }
    }
    test_.inputs.push_back(std::move(input));
  }

  void add_setting(const Syntax& name, const Syntax& term) {
    const Definition* param = context_.find(Space::Param, name);
    if (param == nullptr) {
      context_.unknown(name, "param", [&] { return context_.module().names(Space::Param); });
      return;
    }
    const auto value = ExpressionLowerer::constant(context_, term);
    if (!value || value->is_unknown()) return;
    // A param whose default is None takes any kind, whatever it has been set to.
    const Datum example = param->syntax()[1].is_name("None") ? Datum() : param->value;
    if (auto fitted = fit_to_default(*value, example)) {
      assign(test_.settings, Symbol(name.text), std::move(*fitted));
    } else {
      context_.error(term, fmt::format("'{}' needs {}, not {}", name.text, describe(example.kind()),
                                       describe(value->kind())));
    }
  }

  TestGraph graph(const Syntax& clause) {
    const Syntax& first = clause[0];
    if (!first.is(Kind::Flag)) {
      return {.expression = ExpressionLowerer(context_, scope_).lower(first), .span = clause.span};
    }
    if (first.text == "unchanged") return {.kind = TestGraph::Kind::Unchanged, .span = clause.span};
    if (first.text == "file") {
      return {.kind = TestGraph::Kind::File,
              .text = path_beside(clause.span.file->name, clause[1].text),
              .span = clause.span};
    }
    return {.kind = first.text == "text" ? TestGraph::Kind::Text : TestGraph::Kind::Error,
            .text = clause[1].text,
            .span = clause.span};
  }

  Context context_;
  Scope scope_;
  Test test_;
  std::unordered_map<std::string_view, Span> seen_;
};

}  // namespace

std::vector<Test> lower_tests(const Context& context) {
  std::vector<Test> tests;
  for (const Declaration& declaration : context.module().file().declarations) {
    if (!declaration.syntax.is(Kind::Test)) continue;
    tests.push_back(TestLowerer(context).lower(declaration.syntax));
  }
  return tests;
}

}  // namespace regraft::dsl
