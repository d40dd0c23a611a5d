#include "dsl/check/builtin_calls.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "regraft/plugin.h"

namespace regraft::dsl {
namespace {

using detail::Parameter;
using detail::Role;

std::string_view describe_use(Role role) {
  switch (role) {
    case Role::Function: return "a function; call it in an expression";
    case Role::Action: return "an action; call it in a 'do' clause";
    case Role::Pass: return "a pass; call it in a 'pass' declaration";
    case Role::Analysis: break;
  }
  return "an analysis; run it with 'regraft analyze'";
}

bool can_stand_for(Role given, Role wanted) {
  return given == wanted || (given == Role::Function && wanted == Role::Action);
}

std::vector<std::string_view> callable_names(const Context& context, Role role, bool method) {
  std::vector<std::string_view> names;
  if (!method) names = context.module().names(role == Role::Pass ? Space::Step : Space::Function);
  if (role == Role::Pass) names.insert(names.end(), {"sequence", "once", "fixpoint"});
  for (const detail::Builtin& builtin : context.builtins().all()) {
    if (can_stand_for(builtin.role, role) && builtin.name.starts_with('.') == method) {
      names.push_back(std::string_view(builtin.name).substr(method ? 1 : 0));
    }
  }
  return names;
}

std::optional<Datum::Kind> evident_kind(const Expr& expr) {
  switch (expr.kind) {
    case Expr::Kind::Literal:
      if (expr.value.is_unknown()) return std::nullopt;
      return expr.value.kind();
    case Expr::Kind::List:
    case Expr::Kind::Comprehension: return Datum::Kind::List;
    case Expr::Kind::Format: return Datum::Kind::String;
    default: return std::nullopt;
  }
}

bool converts(Datum::Kind given, const Parameter& parameter) {
  using enum Datum::Kind;
  if (!parameter.kind || given == *parameter.kind) return true;
  if (given == None) return parameter.optional;
  switch (*parameter.kind) {
    case Int: return given == Bool;
    case Float: return given == Bool || given == Int;
    case Type:
    case Tensor:
      return given == Bool || given == Int || given == Float || given == List ||
             (given == String && parameter.kind == Tensor);
    default: return false;
  }
}

class ArgumentBinder {
 public:
  ArgumentBinder(const Context& context, const Syntax& call, std::string_view signature,
                 std::span<const Parameter> parameters)
      : context_(context),
        call_(call),
        signature_(signature),
        takes_rest_(!parameters.empty() && parameters.back().rest),
        parameters_(parameters.first(parameters.size() - (takes_rest_ ? 1 : 0))) {}

  std::vector<Expr> bind(std::vector<Expr> arguments, std::span<const Expr> defaults) && {
    const std::size_t errors = context_.diagnostics().error_count();
    for (Expr& argument : arguments) add(std::move(argument));
    if (!spliced_ && errors == context_.diagnostics().error_count()) check();
    if (!spliced_) fill_in(defaults);
    std::vector<Expr> ordered;
    ordered.reserve(bound_.size());
    for (std::optional<Expr>& argument : bound_) {
      ordered.push_back(argument ? std::move(*argument) : Expr{.span = call_.span});
    }
    return ordered;
  }

 private:
  void error(const Span& span, std::string_view message) const {
    context_.diagnostics().error(span, fmt::format("{} {}", signature_, message));
  }

  void add(Expr argument) {
    const bool keyword = argument.kind == Expr::Kind::Keyword;
    if (argument.kind == Expr::Kind::KeywordSplice ||
        (keyword && argument.property != Property::None)) {
      error(argument.span, "is not an op, and takes no attributes");
    } else if (keyword) {
      add_keyword(std::move(argument));
    } else {
      spliced_ |= argument.kind == Expr::Kind::Splice;
      bound_.emplace_back(std::move(argument));
    }
  }

  void add_keyword(Expr keyword) {
    const std::string_view name = keyword.name.str();
    const std::size_t position =
        std::ranges::find(parameters_, name, &Parameter::name) - parameters_.begin();
    if (position == parameters_.size()) {
      std::vector<std::string_view> names;
      names.reserve(parameters_.size());
      for (const Parameter& parameter : parameters_) names.emplace_back(parameter.name);
      error(keyword.span, fmt::format("has no argument '{}'{}", name, suggest(name, names)));
    } else if (spliced_) {
      error(keyword.span, "cannot take a named argument after '*'");
    } else if (is_given(position)) {
      error(keyword.span, fmt::format("is given '{}' twice", name));
    } else {
      bound_.resize(std::max(bound_.size(), position + 1));
      bound_[position] = std::move(keyword.operands[0]);
    }
  }

  void fill_in(std::span<const Expr> defaults) {
    bound_.resize(std::max(bound_.size(), defaults.size()));
    for (std::size_t i = 0; i < defaults.size(); ++i) {
      if (!is_given(i)) bound_[i] = defaults[i];
    }
  }

  bool is_given(std::size_t position) const {
    return position < bound_.size() && bound_[position].has_value();
  }

  void check() const {
    std::size_t least = parameters_.size();
    while (least > 0 && parameters_[least - 1].optional) --least;
    const std::size_t most = takes_rest_ ? SIZE_MAX : parameters_.size();
    if (bound_.size() < least || bound_.size() > most) {
      error(call_.span,
            fmt::format("takes {}, not {}", count_of(least, most, "argument"), bound_.size()));
      return;
    }
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      const Parameter& parameter = parameters_[i];
      if (!is_given(i)) {
        if (!parameter.optional) error(call_.span, fmt::format("needs '{}'", parameter.name));
      } else if (const auto kind = evident_kind(*bound_[i])) {
        check_argument(context_, signature_, parameter, *kind, bound_[i]->span);
      }
    }
  }

  const Context& context_;
  const Syntax& call_;
  std::string_view signature_;
  bool takes_rest_;
  std::span<const Parameter> parameters_;
  std::vector<std::optional<Expr>> bound_;
  bool spliced_ = false;
};

}  // namespace

const detail::Builtin* find_builtin(const Context& context, const Syntax& name, Role role,
                                    bool method) {
  const detail::Builtin* builtin = context.builtins().find(method ? "." + name.text : name.text);
  if (builtin == nullptr) {
    const std::string_view noun = role == Role::Pass ? "rule or pass" : "function";
    context.unknown(name, method ? "method" : noun,
                    [&] { return callable_names(context, role, method); });
  } else if (!can_stand_for(builtin->role, role)) {
    context.error(name, fmt::format("'{}' is {}", name.text, describe_use(builtin->role)));
    return nullptr;
  }
  return builtin;
}

void check_argument(const Context& context, std::string_view signature, const Parameter& parameter,
                    Datum::Kind given, const Span& span) {
  if (!parameter.kind || converts(given, parameter)) return;
  context.diagnostics().error(
      span, fmt::format("{} needs {} for '{}', not {}", signature, describe(*parameter.kind),
                        parameter.name, describe(given)));
}

std::vector<Expr> bind_arguments(const Context& context, const Syntax& call,
                                 std::string_view signature, std::span<const Parameter> parameters,
                                 std::vector<Expr> arguments, std::span<const Expr> defaults) {
  return ArgumentBinder(context, call, signature, parameters).bind(std::move(arguments), defaults);
}

}  // namespace regraft::dsl
