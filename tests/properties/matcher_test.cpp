// The engine's matcher against one that lists every way in which a pattern fits a sketch.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <map>

#include "api/access.h"
#include "tests/properties/sketch.h"

namespace regraft::properties {
namespace {

/// Variables, and what they are bound to as rules print it.
using Bindings = std::map<std::string, std::string>;
using Solutions = std::vector<Bindings>;

struct Term {
  enum class Kind { Any, Variable, Number, Either, Call, Run };

  Kind kind = Kind::Any;
  /// For a call, `Op::Input` stands for any op.
  Op op = Op::Input;
  /// A variable, a run's variable, or a call's `as`. May be empty for the last two.
  std::string name;
  /// A constant's value, or a call's output.
  std::size_t number = 0;
  /// A literal or a variable that a leaky ReLU's alpha must match, if not empty.
  std::string alpha;
  std::vector<Term> parts;
};
using Kind = Term::Kind;

Term random_term(int depth);

Term random_call(int depth, bool is_root) {
  using enum Op;
  Term call{.kind = Kind::Call, .op = one_of<Op>({Input, Add, Neg, Sub, Leaky, Many, Pair})};
  if (below(4) == 3) call.name = one_of<std::string>({"a", "b", "c"});
  if (call.op == Leaky) call.alpha = one_of<std::string>({"", "k", "0.01", "1.0"});
  if (call.op == Pair && !is_root && call.name.empty()) call.number = below(2);
  const bool is_variadic = call.op == Many || call.op == Input;
  const std::size_t arity = is_variadic ? 1 + below(3) : call.op == Neg || call.op == Leaky ? 1 : 2;
  while (call.parts.size() < arity) {
    const bool is_run = is_variadic && below(2) == 0;
    call.parts.push_back(is_run
                             ? Term{.kind = Kind::Run, .name = one_of<std::string>({"", "r", "s"})}
                             : random_term(depth - 1));
  }
  return call;
}

Term random_term(int depth) {
  const std::size_t choice = below(depth > 0 ? 10 : 6);
  if (choice < 2) return {};
  if (choice < 5) return {.kind = Kind::Variable, .name = one_of<std::string>({"a", "b", "c"})};
  if (choice == 5) return {.kind = Kind::Number, .number = below(3)};
  if (choice < 9) return random_call(depth, false);
  return {.kind = Kind::Either, .parts = {random_call(depth, false), random_term(depth - 1)}};
}

std::string spell(const Term& term) {
  static const std::map<Op, std::string> kOps{
      {Op::Input, "_"}, {Op::Neg, "Neg"},       {Op::Leaky, "LeakyRelu"}, {Op::Add, "Add"},
      {Op::Sub, "Sub"}, {Op::Many, "my::Many"}, {Op::Pair, "my::Pair"}};
  switch (term.kind) {
    case Kind::Any: return "_";
    case Kind::Variable: return term.name;
    case Kind::Number: return fmt::format("{}.0", term.number);
    case Kind::Run: return term.name.empty() ? "*_" : "*" + term.name;
    case Kind::Either: return fmt::format("({} | {})", spell(term.parts[0]), spell(term.parts[1]));
    default: break;
  }
  const std::string call = fmt::format("{}({}{}{})", kOps.at(term.op), joined(term.parts, spell),
                                       term.alpha.empty() ? "" : ", alpha=", term.alpha);
  if (term.number != 0) return call + "[1]";
  return term.name.empty() ? call : fmt::format("({} as {})", call, term.name);
}

class NaiveMatcher {
 public:
  explicit NaiveMatcher(const Sketch& sketch) : sketch_(sketch) {}

  /// Every extension of one of `given` under which the term fits.
  Solutions match(const Term& term, Port port, const Solutions& given) const {
    const Step& step = sketch_.steps[port.step];
    switch (term.kind) {
      case Kind::Variable: return bind(term.name, port_name(port), given);
      case Kind::Number:
        return step.op == Op::Constant && step.number == term.number ? given : Solutions();
      case Kind::Either:
        return both(match(term.parts[0], port, given), match(term.parts[1], port, given));
      case Kind::Call: return match_call(term, port, given);
      default: return given;
    }
  }

 private:
  static Solutions both(Solutions first, const Solutions& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
  }

  static Solutions bind(const std::string& name, const std::string& value, const Solutions& given) {
    Solutions kept;
    for (Bindings bindings : given) {
      if (name.empty() || bindings.emplace(name, value).first->second == value) {
        kept.push_back(std::move(bindings));
      }
    }
    return kept;
  }

  Solutions match_call(const Term& term, Port port, Solutions given) const {
    const Step& step = sketch_.steps[port.step];
    const bool has_op = step.op != Op::Input && (term.op == Op::Input || term.op == step.op);
    if (!has_op || port.output != term.number) return {};
    const std::string alpha = step.number == 0 ? "0.01" : fmt::format("{}.0", step.number);
    if (term.alpha == "k") {
      given = bind(term.alpha, alpha, given);
    } else if (!term.alpha.empty() && term.alpha != alpha) {
      return {};
    }
    given = bind(term.name, port_name(port), given);
    Solutions found = match_all(term.parts, step.operands, given);
    if (step.op != Op::Add) return found;
    const std::vector<Port> swapped{step.operands[1], step.operands[0]};
    return both(std::move(found), match_all(term.parts, swapped, given));
  }

  Solutions match_all(std::span<const Term> terms, std::span<const Port> ports,
                      const Solutions& given) const {
    if (terms.empty()) return ports.empty() ? given : Solutions();
    if (terms[0].kind != Kind::Run) {
      if (ports.empty()) return {};
      return match_all(terms.subspan(1), ports.subspan(1), match(terms[0], ports[0], given));
    }
    Solutions found;
    for (std::size_t taken = 0; taken <= ports.size(); ++taken) {
      const std::vector<Port> run(ports.begin(), ports.begin() + taken);
      const Solutions bound =
          bind(terms[0].name, fmt::format("[{}]", joined(run, port_name)), given);
      found = both(std::move(found), match_all(terms.subspan(1), ports.subspan(taken), bound));
    }
    return found;
  }

  const Sketch& sketch_;
};

Sketch random_flat_sketch() {
  using enum Op;
  return random_sketch({Add, Neg, Sub, Leaky, Constant, Many, Pair});
}

/// What the engine binds at each root at which the clauses match.
std::map<std::string, Bindings> engine_matches(const Sketch& sketch, const std::string& clauses) {
  RC_LOG() << clauses << '\n';
  Model model = to_model(spellings().front(), sketch);
  const api::SharedProgram program = api::load_program(
      {.kind = dsl::Source::Kind::Clauses, .name = "rule", .text = clauses}, {.dialect = "onnx"});
  Graph& graph = api::Access::graph(model);
  std::map<std::string, Bindings> matches;
  api::Access::document(model).programs.push_back(program);
  probe(*program, program->rules.front(), graph, NodeId(), false, [&](const Probe& found) {
    if (!found.matches) return;
    Bindings& bindings = matches[graph.label(found.root)];
    for (const Attribute& binding : found.bindings) {
      if (binding.value.is_none() || binding.name.str() == "root") continue;
      bindings[std::string(binding.name.str())] = repr(&graph, binding.value);
    }
  });
  return matches;
}

/// `solve` gives all the solutions at a root; the engine must find one of them if there are any.
template <class Solve>
void check_agreement(const Sketch& sketch, const std::string& clauses, Solve solve) {
  const std::map<std::string, Bindings> found = engine_matches(sketch, clauses);
  RC_TAG(found.empty() ? "no match" : "a match");
  for (std::size_t root = 0; root < sketch.steps.size(); ++root) {
    const Solutions solutions = solve(Port{root});
    const auto match = found.find(port_name({root}));
    RC_LOG() << "at " << port_name({root}) << '\n';
    RC_ASSERT((match != found.end()) == !solutions.empty());
    if (match != found.end()) RC_ASSERT(std::ranges::count(solutions, match->second) > 0);
  }
}

/// Makes any match an application, which `probe` reports and does not commit.
constexpr std::string_view kEdit = "set root._seen = 1";

RC_GTEST_PROP(Matcher, AgreesOnOnePattern, ()) {
  const Sketch sketch = random_flat_sketch();
  const Term term = random_call(3, true);
  check_agreement(sketch, fmt::format("match {} as root {}", spell(term), kEdit),
                  [&](Port root) { return NaiveMatcher(sketch).match(term, root, {{}}); });
}

RC_GTEST_PROP(Matcher, BacktracksUntilTheConditionHolds, ()) {
  const Sketch sketch = random_flat_sketch();
  const Term first{.kind = Kind::Variable, .name = "a"};
  const Term any_run{.kind = Kind::Run};
  const Term among{.kind = Kind::Call, .parts = {any_run, first, any_run}};
  const Term term{.kind = Kind::Call,
                  .op = Op::Add,
                  .parts = {{.kind = Kind::Either, .parts = {among, first}}, random_term(1)}};
  const std::string wanted = port_name({below(sketch.steps.size())});
  const std::string clauses =
      fmt::format("match {} as root where str(a) == \"{}\" {}", spell(term), wanted, kEdit);
  check_agreement(sketch, clauses, [&](Port root) {
    return NaiveMatcher(sketch).match(term, root, {{{"a", wanted}}});
  });
}

/// A call that has the variable `a` as an operand, or as an operand's operand.
Term random_call_on_shared_value() {
  Term inner{.kind = Kind::Variable, .name = "a"};
  for (std::size_t levels = 1 + below(2); levels > 0; --levels) {
    Term call = random_call(1, true);
    call.parts[below(call.parts.size())] = inner;
    // Two random calls seldom both match, so most are loose.
    const Term any_run{.kind = Kind::Run};
    if (below(3) != 0) call = {.kind = Kind::Call, .parts = {any_run, inner, any_run}};
    inner = std::move(call);
  }
  return inner;
}

RC_GTEST_PROP(Matcher, AgreesOnTwoRoots, ()) {
  const Sketch sketch = random_flat_sketch();
  const Term first = random_call_on_shared_value();
  const Term second = random_call_on_shared_value();
  const std::string clauses =
      fmt::format("match {} as root match {} {}", spell(first), spell(second), kEdit);
  check_agreement(sketch, clauses, [&](Port root) {
    const NaiveMatcher matcher(sketch);
    const Solutions at_root = matcher.match(first, root, {{}});
    Solutions all;
    for (std::size_t other = 0; other < sketch.steps.size(); ++other) {
      if (other == root.step) continue;
      const Solutions found = matcher.match(second, {other}, at_root);
      all.insert(all.end(), found.begin(), found.end());
    }
    return all;
  });
}

}  // namespace
}  // namespace regraft::properties
