#include "dsl/syntax.h"

namespace regraft::dsl {

std::size_t Syntax::count_mentions(std::string_view name) const {
  if (is(Kind::Name)) return text == name ? 1 : 0;
  if (is(Kind::Attribute)) return children[0].count_mentions(name);
  const bool starts_with_label =
      is(Kind::Keyword) || (is(Kind::Call) && children[0].is(Kind::Name));
  std::size_t count = 0;
  for (const Syntax& child : from(starts_with_label ? 1 : 0)) count += child.count_mentions(name);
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
