#include "dsl/lower/params.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <unordered_map>
#include <unordered_set>

#include "dsl/lower/expressions.h"
#include "dsl/lower/literals.h"
#include "dsl/parse/parser.h"

namespace regraft::dsl {
namespace {

/// A bool in any letter case, a number, or else the text itself.
Datum read_scalar(std::string_view text) {
  if (boost::iequals(text, "true")) return true;
  if (boost::iequals(text, "false")) return false;
  return parse_number(text).value_or(text);
}

std::string_view trimmed(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(' ') + 1);
  return text.substr(std::min(text.find_first_not_of(' '), text.size()));
}

/// A list or a type as a rule would write it. Nothing if it is not that.
std::optional<Datum> read_term(const Context& context, std::string_view text) {
  const SourceFile file{"--set", std::string(text)};
  Workspace aside{.builtins = &context.builtins()};
  const auto term = parse(Production::Term, Fragment::whole(file), aside.diagnostics);
  if (!term) return std::nullopt;
  return ExpressionLowerer::constant({aside, context.module()}, *term);
}

/// What `--set` means by `text`, for a param that is like `example`.
std::optional<Datum> read_setting(const Context& context, std::string_view text,
                                  const Datum& example) {
  switch (example.kind()) {
    case Datum::Kind::String: return text;
    case Datum::Kind::DType:
    case Datum::Kind::Type: return read_term(context, text);
    case Datum::Kind::List: break;
    default: return read_scalar(text);
  }
  if (text.starts_with('[') && text.ends_with(']')) {
    if (auto list = read_term(context, text)) return list;
    text = text.substr(1, text.size() - 2);
  }
  const Datum first = example.as_list().empty() ? Datum() : example.as_list()[0];
  List elements;
  while (!text.empty()) {
    const std::string_view item = text.substr(0, text.find(','));
    text.remove_prefix(std::min(item.size() + 1, text.size()));
    std::optional<Datum> element = read_setting(context, trimmed(item), first);
    if (element) element = fit_to_default(*element, first);
    if (!element) return std::nullopt;
    elements.push_back(std::move(*element));
  }
  return elements;
}

Datum apply_options(const Context& context, const Definition& param, Datum value,
                    const Options& options) {
  const Datum default_value = value;
  for (const auto& [key, text] : options.settings) {
    if (key != param.name()) continue;
    std::optional<Datum> given = read_setting(context, text, default_value);
    if (given) given = fit_to_default(*given, default_value);
    if (given) {
      value = std::move(*given);
    } else {
      context.error(param.syntax(), fmt::format("--set {}={}: this param needs {} like its default",
                                                key, text, describe(default_value.kind())));
    }
  }
  const Datum* overridden = find(options.overrides, Symbol(param.name()));
  return overridden != nullptr ? *overridden : value;
}

/// Settles each param when it is first needed, since a default may use other params.
class Settler {
 public:
  Settler(Workspace& workspace, const Options& options)
      : workspace_(workspace), options_(options) {}

  void add(Definition& param) {
    std::vector<Definition*>& alike = by_name_[param.name()];
    if (alike.empty()) names_.emplace_back(param.name());
    alike.push_back(&param);
    param.value = Datum::unknown();
  }

  std::vector<Param> settle_all() {
    std::vector<Param> params;
    params.reserve(names_.size());
    for (const std::string_view name : names_) {
      settle(name);
      const std::vector<Definition*>& alike = by_name_[name];
      Param param{.name = std::string(name), .value = alike[0]->value};
      for (const Definition* definition : alike) {
        const std::string& documentation = definition->declaration->documentation;
        if (!documentation.empty()) param.documentation = documentation;
      }
      params.push_back(std::move(param));
    }
    return params;
  }

 private:
  void settle(std::string_view name) {
    if (settled_.contains(name)) return;
    const std::vector<Definition*>& alike = by_name_[name];
    const Definition& outermost = *alike.back();
    const Context context(workspace_, *outermost.home);
    const Syntax& term = outermost.syntax()[1];
    open_.insert(name);
    std::optional<Datum> value;
    if (settle_used(context, term)) value = ExpressionLowerer::constant(context, term);
    open_.erase(name);
    settled_.insert(name);
    if (!value) return;
    value = apply_options(context, outermost, std::move(*value), options_);
    for (Definition* definition : alike) definition->value = *value;
  }

  /// Settles the params that a default names. False, after an error, if that cannot be done.
  bool settle_used(const Context& context, const Syntax& term) {
    if (term.is(Syntax::Kind::Name) && by_name_.contains(term.text)) {
      if (open_.contains(term.text)) {
        context.error(term, fmt::format("the default of '{}' depends on itself", term.text));
        return false;
      }
      if (!context.may_expand(term, depth_)) return false;
      ++depth_;
      settle(term.text);
      --depth_;
    }

    ++depth_;
    const bool settled = std::ranges::all_of(
        term.subterms(), [&](const Syntax& part) { return settle_used(context, part); });
    --depth_;
    return settled;
  }

  Workspace& workspace_;
  const Options& options_;
  std::vector<std::string_view> names_;
  std::unordered_map<std::string_view, std::vector<Definition*>> by_name_;
  std::unordered_set<std::string_view> open_;
  std::unordered_set<std::string_view> settled_;
  std::size_t depth_ = 0;
};

}  // namespace

std::vector<Param> settle_params(Workspace& workspace,
                                 std::span<const std::unique_ptr<Module>> modules,
                                 const Options& options) {
  Settler settler(workspace, options);
  for (const auto& module : modules) {
    for (Definition& definition : module->definitions()) {
      if (definition.syntax().is(Syntax::Kind::Param)) settler.add(definition);
    }
  }
  return settler.settle_all();
}

std::optional<Datum> fit_to_default(const Datum& value, const Datum& default_value) {
  if (default_value.is(Datum::Kind::Float) && value.is(Datum::Kind::Int)) return value.as_float();
  const bool untyped = default_value.is_none() || default_value.is_unknown();
  if (untyped || value.kind() == default_value.kind()) return value;
  return std::nullopt;
}

}  // namespace regraft::dsl
