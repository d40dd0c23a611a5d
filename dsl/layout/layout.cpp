#include "dsl/layout/layout.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "dsl/layout/gaps.h"
#include "dsl/layout/page.h"
#include "dsl/parse/parser.h"
#include "engine/support/scoped.h"
#include "regraft/characters.h"

namespace regraft::dsl {
namespace {

constexpr std::size_t kWidth = 100;
constexpr std::size_t kIndent = 2;
/// Items that stood under a bracket further right would make a narrow column.
constexpr std::size_t kLastAlignment = 64;
/// Starting a line after a bracket must gain this many columns.
constexpr std::size_t kLeastGain = 10;

/// The tokens from `first` up to `last`.
struct Run {
  std::size_t first = 0;
  std::size_t last = 0;
};

/// Fills lines greedily, and breaks a run where it binds most loosely. `indent` is where a run's
/// further lines start, and `reserved` the width of what must follow it on its last line.
class Typesetter {
 public:
  Typesetter(const SourceFile& file, const SyntaxFile& syntax)
      : tokens_(tokenize(file.text)), gaps_(plan_gaps(tokens_, syntax)), page_(file.text, tokens_) {
    measure();
  }

  std::string set() && {
    statements({0, tokens_.size()}, 0);
    return std::move(page_).finish();
  }

 private:
  /// Totals up to a token, which measure any run at once.
  struct Total {
    std::size_t width = 0;
    std::size_t line_ends = 0;
    /// The first token from here on within which, or after which, a line may well end.
    std::size_t next_opening = 0;
  };

  void measure() {
    totals_.resize(tokens_.size() + 1, {.next_opening = tokens_.size()});
    for (std::size_t i = 0; i < tokens_.size(); ++i) {
      const std::string_view text = tokens_[i].text;
      const std::size_t length = text.find('\n');
      totals_[i + 1].width =
          totals_[i].width + gaps_[i].spaces + count_characters(text.substr(0, length));
      totals_[i + 1].line_ends = totals_[i].line_ends + static_cast<std::size_t>(ends_line(i));
    }
    for (std::size_t i = tokens_.size(); i-- > 0;) {
      totals_[i].next_opening =
          gaps_[i].braces != Braces::None || is_tall(i) ? i : totals_[i + 1].next_opening;
    }
  }

  bool is_tall(std::size_t token) const { return tokens_[token].text.find('\n') != SIZE_MAX; }
  bool ends_line(std::size_t token) const {
    return is_tall(token) || gaps_[token + 1].starts_line || page_.has_comment_before(token + 1);
  }

  bool fits(Run run, std::size_t column, std::size_t reserved) const {
    const Total& first = totals_[run.first];
    return totals_[run.last - 1].line_ends == first.line_ends &&
           column + totals_[run.last].width - first.width - gaps_[run.first].spaces + reserved <=
               kWidth;
  }

  /// Whether it fits, at least up to a block or a long string, which brings lines of its own.
  bool starts_well(Run run, std::size_t column, std::size_t reserved) const {
    const std::size_t opening = totals_[run.first].next_opening;
    return opening < run.last ? fits({run.first, opening + 1}, column, 0)
                              : fits(run, column, reserved);
  }

  /// The token after this one, or after all that it encloses.
  std::size_t past(std::size_t token) const {
    return (tokens_[token].opens() ? gaps_[token].partner : token) + 1;
  }

  template <class Predicate>
  std::vector<Run> split(Run run, Predicate starts_part) const {
    std::vector<Run> parts = {run};
    for (std::size_t i = past(run.first); i < run.last; i = past(i)) {
      if (!starts_part(gaps_[i])) continue;
      parts.back().last = i;
      parts.push_back({i, run.last});
    }
    return parts;
  }

  Break loosest_break(Run run) const {
    Break loosest = Break::Never;
    for (std::size_t i = past(run.first); i < run.last; i = past(i)) {
      loosest = std::min(loosest, gaps_[i].may_break);
    }
    return loosest;
  }

  std::vector<Run> split_at(Run run, Break why) const {
    return split(run,
                 [why](const Gap& gap) { return why != Break::Never && gap.may_break == why; });
  }

  void new_line(std::size_t token, std::size_t indent, Blank blank = Blank::Dropped) {
    page_.write_comments(token, indent, blank);
    page_.start_line(indent);
  }

  /// The gap before a token, where only a comment ends the line.
  void space(std::size_t token, std::size_t indent) {
    if (page_.has_comment_before(token)) return new_line(token, indent);
    page_.write_spaces(gaps_[token].spaces);
  }

  void flat(Run run) {
    for (std::size_t i = run.first; i < run.last; ++i) {
      if (i > run.first) page_.write_spaces(gaps_[i].spaces);
      page_.write(i);
    }
  }

  void statements(Run run, std::size_t indent) {
    if (run.first == run.last) return;
    for (const Run one : split(run, [](const Gap& gap) { return gap.starts_statement; })) {
      const Blank usual = one.first == run.first && indent > 0 ? Blank::Dropped : Blank::Kept;
      new_line(one.first, indent, gaps_[one.first].follows_blank_line ? Blank::Required : usual);
      statement(one, indent);
    }
  }

  void statement(Run run, std::size_t indent) {
    if (fits(run, indent, 0)) return flat(run);
    // A clause goes on under the start of what follows its keyword.
    const Token& keyword = tokens_[run.first];
    const bool is_clause = indent > 0 && keyword.kind == Token::Kind::Word &&
                           gaps_[run.first + 1].spaces > 0 && tokens_[run.first + 1].text != "=";
    const std::size_t hanging =
        indent + (is_clause ? keyword.text.size() + gaps_[run.first + 1].spaces : kIndent);
    const Scoped edge(item_column_, is_clause ? hanging : indent);
    for (std::size_t first = run.first; first < run.last;) {
      std::size_t brace = first;
      while (brace < run.last && gaps_[brace].braces != Braces::Clauses) brace = past(brace);
      if (first > run.first) space(first, indent);
      term({first, brace}, hanging, brace < run.last ? 2 : 0);
      if (brace == run.last) return;
      space(brace, indent);
      block(brace, indent);
      first = past(brace);
    }
  }

  void block(std::size_t brace, std::size_t indent) {
    const std::size_t partner = gaps_[brace].partner;
    page_.write(brace);
    statements({brace + 1, partner}, indent + kIndent);
    page_.write_comments(partner, indent + kIndent, Blank::Dropped);
    page_.start_line(indent);
    page_.write(partner);
  }

  void term(Run run, std::size_t indent, std::size_t reserved) {
    if (fits(run, page_.column(), reserved)) return flat(run);
    const Break why = loosest_break(run);
    if (why == Break::Never) return operand(run, indent, reserved);
    const std::vector<Run> parts = split_at(run, why);
    if (why == Break::Value)
      return assignment(parts.front(), {parts[1].first, run.last}, indent, reserved);
    bool follows_tall = false;
    for (const Run part : parts) {
      const std::size_t rest = part.last == run.last ? reserved : 0;
      if (part.first > run.first) {
        const std::size_t column = page_.column() + 1;
        const bool stays = why == Break::Comma
                               ? fits(part, column, rest)
                               : starts_well(part, column, rest) || column <= indent + kIndent;
        follows_tall || why == Break::Else || !stays ? new_line(part.first, indent)
                                                     : space(part.first, indent);
      }
      const std::size_t lines = page_.line_count();
      term(part, indent + kIndent, rest);
      follows_tall = page_.line_count() > lines;
    }
  }

  /// A value leaves the line of its `=` to fit on the next, or to line up its parts.
  void assignment(Run target, Run value, std::size_t indent, std::size_t reserved) {
    term(target, indent, 0);
    const std::size_t below = std::max(indent, item_column_ + kIndent);
    const std::size_t beside = page_.column() + 1;
    const bool has_parts = loosest_break(value) != Break::Never;
    const bool moves =
        !starts_well(value, beside, reserved) &&
        (starts_well(value, below, reserved) || (has_parts && beside > below + kLeastGain));
    moves ? new_line(value.first, below) : space(value.first, below);
    term(value, has_parts ? page_.column() : below, reserved);
  }

  /// Where the clause, or the item of a list, that is being written has its left edge.
  std::size_t left_edge() const { return std::max(item_column_, page_.line_indent()); }

  /// A run that can break only inside its brackets.
  void operand(Run run, std::size_t indent, std::size_t reserved) {
    for (std::size_t i = run.first; i < run.last; i = past(i)) {
      if (i > run.first) space(i, indent);
      if (!tokens_[i].opens()) {
        page_.write(i);
        continue;
      }
      // All the rest stays on the line if it is short; else up to the next bracket.
      std::size_t stop = past(i);
      while (stop < run.last && !tokens_[stop].opens()) ++stop;
      const bool is_last =
          totals_[run.last].width - totals_[past(i)].width < 2 * kLeastGain || stop == run.last;
      const std::size_t tail = totals_[is_last ? run.last : stop + 1].width -
                               totals_[past(i)].width + (is_last ? reserved : 0);
      if (fits({i, past(i)}, page_.column(), tail)) {
        flat({i, past(i)});
      } else if (gaps_[i].braces == Braces::Graph) {
        block(i, left_edge());
      } else {
        brackets(i, indent, tail + 1);
      }
    }
  }

  /// The items stand under the first if they fit there, and else start on a new line.
  void brackets(std::size_t opening, std::size_t indent, std::size_t reserved) {
    const Run items{opening + 1, gaps_[opening].partner};
    const std::size_t hanging = left_edge() + kIndent;
    page_.write(opening);
    if (items.first < items.last) {
      const std::size_t column = page_.column();
      const std::vector<Run> parts = split_at(items, loosest_break(items));
      const auto all_fit = [&](std::size_t at) {
        return std::ranges::all_of(parts, [&](Run part) {
          return starts_well(part, at, part.last == items.last ? reserved : 0);
        });
      };
      const bool is_lone = parts.size() == 1;
      const bool aligns = all_fit(column) && (is_lone || column <= kLastAlignment);
      const bool hangs =
          !aligns && column >= hanging + kLeastGain && (!is_lone || all_fit(hanging));
      if (hangs || page_.has_comment_before(items.first)) new_line(items.first, hanging);
      const Scoped edge(item_column_, is_lone ? item_column_ : page_.column());
      term(items, is_lone ? indent : page_.column(), reserved);
    }
    if (page_.has_comment_before(items.last)) new_line(items.last, page_.line_indent());
    page_.write(items.last);
  }

  std::vector<Token> tokens_;
  std::vector<Gap> gaps_;
  Page page_;
  std::vector<Total> totals_;
  std::size_t item_column_ = 0;
};

SyntaxFile parse_soundly(const SourceFile& file) {
  Diagnostics diagnostics;
  SyntaxFile syntax = parse_declarations(Fragment::whole(file), diagnostics);
  if (diagnostics.error_count() == 0) return syntax;
  throw SourceError(fmt::to_string(fmt::join(diagnostics.errors(), "\n")));
}

bool is_same_tree(const Syntax& one, const Syntax& other) {
  return one.kind == other.kind && one.text == other.text &&
         std::ranges::equal(one.children, other.children, is_same_tree);
}

}  // namespace

std::string laid_out(const SourceFile& file) {
  const SyntaxFile before = parse_soundly(file);
  SourceFile result{file.name, Typesetter(file, before).set()};
  // The result replaces a user's file, so the grammar has the last word.
  if (!std::ranges::equal(before.declarations, parse_soundly(result).declarations, is_same_tree,
                          &Declaration::syntax, &Declaration::syntax)) {
    throw Error(fmt::format("cannot lay out {} without changing its meaning", file.name));
  }
  return std::move(result.text);
}

}  // namespace regraft::dsl
