#include "dsl/syntax.h"

namespace regraft::dsl {

std::span<const Syntax> Syntax::subterms() const {
  if (is(Kind::Attribute)) return from(0).first(1);
  return from(is(Kind::Keyword) || (is(Kind::Call) && children[0].is(Kind::Name)) ? 1 : 0);
}

std::size_t Syntax::count_mentions(std::string_view name) const {
  std::size_t count = is_name(name) ? 1 : 0;
  for (const Syntax& subterm : subterms()) count += subterm.count_mentions(name);
  return count;
}

bool is_op_name(std::string_view word) {
  if (word.starts_with('_')) word.remove_prefix(1);
  return !word.empty() && word[0] >= 'A' && word[0] <= 'Z';
}

bool names_op(const Syntax& syntax) {
  return syntax.is(Syntax::Kind::QualifiedName) ||
         (syntax.is(Syntax::Kind::Name) && is_op_name(syntax.text));
}

}  // namespace regraft::dsl
