// The grammar reads operators as one flat chain, which parses twice as fast as a rule per level.
// This gives the chain its shape.
#include <fmt/core.h>

#include "dsl/parse/tree_builder.h"
#include "regraft/limits.h"

namespace regraft::dsl {
namespace {

using Kind = Syntax::Kind;

/// Loosest first.
enum Level : std::uint8_t { kBar, kOr, kAnd, kNot, kCompare, kSum, kProduct, kSign, kPower };

Level level_of(std::string_view infix) {
  if (infix == "|") return kBar;
  if (infix == "or") return kOr;
  if (infix == "and") return kAnd;
  if (infix == "+" || infix == "-") return kSum;
  if (infix == "*" || infix == "/" || infix == "//" || infix == "%") return kProduct;
  return infix == "**" ? kPower : kCompare;
}

Kind kind_of(Level level) {
  switch (level) {
    case kBar: return Kind::Alternatives;
    case kOr: return Kind::Or;
    case kAnd: return Kind::And;
    case kCompare: return Kind::Compare;
    default: return Kind::Binary;
  }
}

class Climber {
 public:
  explicit Climber(std::span<Syntax> chain) : chain_(chain) {}

  /// The longest term here whose operators bind at least as tightly as `loosest`.
  Syntax term(int loosest, std::size_t depth) {
    if (depth > limits::kNesting) {
      throw SyntaxError{chain_.front().span,
                        fmt::format("this is nested more than {} deep", limits::kNesting)};
    }
    Syntax left = operand(depth);
    while (!chain_.empty() && next_level() >= loosest) {
      const Level level = next_level();
      const Kind kind = kind_of(level);
      std::vector<Syntax> children;
      children.reserve(3);
      children.push_back(std::move(left));
      do {
        Syntax infix = take();
        if (kind == Kind::Binary || kind == Kind::Compare) children.push_back(std::move(infix));
        children.push_back(term(level == kPower ? kSign : level + 1, depth + 1));
      } while (kind != Kind::Binary && !chain_.empty() && next_level() == level);
      left = join(kind, std::move(children));
    }
    return left;
  }

 private:
  Syntax operand(std::size_t depth) {
    if (!chain_.front().is(Kind::Prefix)) return take();
    std::vector<Syntax> children;
    children.push_back(take());
    children.push_back(term(children[0].text == "not" ? kNot : kSign, depth + 1));
    return join(Kind::Unary, std::move(children));
  }

  static Syntax join(Kind kind, std::vector<Syntax> children) {
    Span span = children.front().span;
    span.end = children.back().span.end;
    return make_tree(kind, span, std::move(children));
  }

  Level next_level() const { return level_of(chain_.front().text); }

  Syntax take() {
    Syntax next = std::move(chain_.front());
    chain_ = chain_.subspan(1);
    return next;
  }

  std::span<Syntax> chain_;
};

}  // namespace

Syntax apply_precedence(std::span<Syntax> chain) { return Climber(chain).term(kBar, 0); }

}  // namespace regraft::dsl
