#include "dsl/layout/gaps.h"

#include <algorithm>
#include <span>
#include <utility>

namespace regraft::dsl {
namespace {

using Kind = Syntax::Kind;

Break break_before(std::string_view infix) {
  if (infix == "+" || infix == "-") return Break::Sum;
  return infix == "**" ? Break::Never : Break::Product;
}

class GapPlanner {
 public:
  explicit GapPlanner(const std::vector<Token>& tokens)
      : tokens_(tokens), gaps_(tokens.size() + 1) {}

  std::vector<Gap> plan(const SyntaxFile& file) && {
    plan_signs();
    bool follows_block = false;
    for (const Declaration& declaration : file.declarations) {
      const Syntax& syntax = declaration.syntax;
      const bool has_block = syntax.is(Kind::Rule) || syntax.is(Kind::Test);
      Gap& gap = gaps_[first_of(syntax)];
      gap.starts_statement = gap.starts_line = true;
      gap.follows_blank_line = std::exchange(follows_block, has_block) || has_block;
      visit(syntax);
      if (!has_block) continue;
      for (const Syntax& clause : syntax[1].children) gaps_[first_of(clause)].starts_line = true;
    }
    return std::move(gaps_);
  }

 private:
  std::size_t first_of(const Syntax& syntax) const {
    return token_from(tokens_, syntax.span.begin);
  }
  std::size_t after(const Syntax& syntax) const { return token_from(tokens_, syntax.span.end); }
  void join(std::size_t token) { gaps_[token].spaces = 0; }

  /// What needs no tree.
  void plan_signs() {
    std::vector<std::size_t> open;
    for (std::size_t i = 0; i < tokens_.size(); ++i) {
      const std::string_view text = tokens_[i].text;
      if (tokens_[i].opens()) {
        open.push_back(i);
        join(i + 1);
      } else if (tokens_[i].closes() && !open.empty()) {
        gaps_[open.back()].partner = i;
        gaps_[i] = {.spaces = 0};
        open.pop_back();
      }
      // Joined to a number, a dot would be part of it.
      const bool is_dot = text == "." && tokens_[i - 1].kind != Token::Kind::Number;
      const bool in_subscript = !open.empty() && tokens_[open.back()].text == "[";
      const bool is_colon = text == ":" && tokens_[i - 1].text != ",";
      if (is_dot || is_colon || text == "," || text == "?") join(i);
      if (text == "." || text == "@" || (text.ends_with(':') && in_subscript)) join(i + 1);
      if (text == ",") gaps_[i + 1].may_break = Break::Comma;
      if (text == "=") gaps_[i + 1].may_break = Break::Value;
      if (text == "->") gaps_[i].may_break = Break::Preposition;
      if (i > 0 && tokens_[i].kind == Token::Kind::String &&
          tokens_[i - 1].kind == tokens_[i].kind) {
        gaps_[i].may_break = Break::Pieces;
      }
    }
  }

  void visit(const Syntax& syntax) {
    // A format string's fields are inside its token.
    if (syntax.is(Kind::Format)) return;
    plan_spaces(syntax);
    plan_breaks(syntax);
    if (syntax.is(Kind::Block)) plan_clauses(syntax);
    if (syntax.is(Kind::Graph)) plan_graph(syntax);
    if (syntax.is(Kind::Op)) plan_op(syntax);
    for (const Syntax& child : syntax.children) visit(child);
  }

  void plan_spaces(const Syntax& syntax) {
    switch (syntax.kind) {
      case Kind::Call:
      case Kind::Subscript:
      case Kind::Function:
      case Kind::Pattern: join(after(syntax[0])); break;
      case Kind::PortType:
        if (syntax.size() > 1) join(after(syntax[0]));
        break;
      case Kind::Splice:
      case Kind::KeywordSplice: join(first_of(syntax[0])); break;
      case Kind::Prefix:
      case Kind::Flag:
        if (tokens_[first_of(syntax)].kind == Token::Kind::Sign && syntax.text != "?") {
          join(after(syntax));
        }
        break;
      case Kind::Keyword:
        join(after(syntax[0]));
        join(first_of(syntax[1]));
        gaps_[first_of(syntax[1])].may_break = Break::Never;
        break;
      case Kind::QualifiedName:
        for (std::size_t i = first_of(syntax) + 1; i < after(syntax); ++i) join(i);
        break;
      default: break;
    }
  }

  void plan_breaks(const Syntax& syntax) {
    switch (syntax.kind) {
      case Kind::Alternatives: break_between(syntax, Break::Bar); break;
      case Kind::Or: break_between(syntax, Break::Or); break;
      case Kind::And: break_between(syntax, Break::And); break;
      case Kind::Replace:
      case Kind::Order: break_between(syntax, Break::Preposition); break;
      case Kind::Binary: gaps_[after(syntax[0])].may_break = break_before(syntax[1].text); break;
      case Kind::Compare:
        for (std::size_t i = 1; i < syntax.size(); i += 2) {
          gaps_[first_of(syntax[i])].may_break = Break::Compare;
        }
        break;
      case Kind::Conditional:
        gaps_[after(syntax[0])].may_break = Break::If;
        gaps_[after(syntax[1])].may_break = Break::Else;
        break;
      case Kind::Filter: gaps_[first_of(syntax)].may_break = Break::Generator; break;
      case Kind::Generator: gaps_[first_of(syntax)].may_break = Break::Generator; [[fallthrough]];
      case Kind::For:
        for (std::size_t i = first_of(syntax[0]); i <= after(syntax[0]); ++i) {
          gaps_[i].may_break = Break::Never;
        }
        break;
      default: break;
    }
  }

  void break_between(const Syntax& syntax, Break why) {
    for (std::size_t i = 0; i + 1 < syntax.size(); ++i) gaps_[after(syntax[i])].may_break = why;
  }

  void open_block(std::size_t brace, Braces braces) {
    gaps_[brace].braces = braces;
    const std::size_t partner = gaps_[brace].partner;
    if (partner > brace + 1) gaps_[brace + 1].spaces = gaps_[partner].spaces = 1;
  }

  void start_statement(std::size_t token, bool starts_line) {
    gaps_[token].starts_statement = true;
    gaps_[token].starts_line = starts_line;
  }

  /// What follows the keywords of a block's clauses stands in one column.
  void plan_clauses(const Syntax& block) {
    // An `elif` and the steps of a graph are Blocks without braces.
    const bool has_braces = block.children.empty() ? block.span.text().starts_with('{')
                                                   : first_of(block) < first_of(block[0]);
    if (!has_braces) return;
    open_block(first_of(block), Braces::Clauses);
    std::vector<std::size_t> keywords;
    std::size_t widest = 0;
    for (const Syntax& clause : block.children) {
      const bool is_nested = clause.is(Kind::For) || clause.is(Kind::If);
      start_statement(first_of(clause), block.size() > 1 || is_nested);
      if (is_nested) continue;
      keywords.push_back(first_of(clause));
      widest = std::max(widest, tokens_[keywords.back()].text.size());
    }
    for (const std::size_t keyword : keywords) {
      gaps_[keyword + 1].spaces = 1 + widest - tokens_[keyword].text.size();
    }
  }

  void plan_graph(const Syntax& graph) {
    std::size_t parameters = first_of(graph);
    while (tokens_[parameters++].text != "graph") continue;
    join(parameters);
    const std::size_t brace = gaps_[parameters].partner + 1;
    open_block(brace, Braces::Graph);
    const std::vector<Syntax>& steps = graph[1].children;
    for (const Syntax& step : steps) start_statement(first_of(step), true);
    start_statement(steps.empty() ? brace + 1 : after(steps.back()), !steps.empty());
  }

  /// Two spaces part what shares a line, as `since` and the flags always do.
  void plan_op(const Syntax& op) {
    if (op[1].is(Kind::Ports)) join(after(op[0]));
    const std::span<const Syntax> parts = op.from(3);
    if (parts.empty()) return;
    open_block(first_of(parts[0]) - 1, Braces::Clauses);
    bool follows_brief = false;
    for (const Syntax& part : parts) {
      const bool is_brief = part.is(Kind::Flag) || part.is(Kind::Since);
      if (!std::exchange(follows_brief, is_brief) || !is_brief) {
        start_statement(first_of(part), false);
      }
      if (&part != parts.data()) gaps_[first_of(part)].spaces = 2;
    }
  }

  const std::vector<Token>& tokens_;
  std::vector<Gap> gaps_;
};

}  // namespace

std::vector<Gap> plan_gaps(const std::vector<Token>& tokens, const SyntaxFile& file) {
  return GapPlanner(tokens).plan(file);
}

}  // namespace regraft::dsl
