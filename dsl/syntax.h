// The one syntax tree, which the grammar and the YAML reader both build.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/support/source.h"

namespace regraft::dsl {

/// Patterns and expressions share their syntax, as "terms". Lowering tells them apart, so it can
/// say why a construct does not belong where it stands. Each comment lists the kind's children.
struct Syntax {
  enum class Kind : std::uint8_t {
    // Leaves, which have `text`.
    Absent,  ///< A part that was left out.
    Name,
    QualifiedName,  ///< "domain::Op".
    Property,       ///< The word after `@`.
    Number,
    String,  ///< With its escapes decoded.
    Ellipsis,
    Operator,
    Prefix,  ///< An operator before its operand.
    Flag,    ///< A keyword that stands alone, such as `pure`.

    // Terms.
    Format,         ///< The pieces.
    List,           ///< The elements.
    Comprehension,  ///< The element, then Generators and Filters.
    Generator,      ///< Target, sequence.
    Filter,         ///< Condition.
    Unary,          ///< Prefix, operand.
    Binary,         ///< Operand, Operator, operand.
    Compare,        ///< Operands with Operators between them.
    And,            ///< The operands.
    Or,             ///< The operands.
    Alternatives,   ///< The operands.
    Conditional,    ///< Value if true, condition, value if false.
    As,             ///< Pattern, Name.
    Optional,       ///< Pattern.
    Call,           ///< Callee, then the arguments.
    Keyword,        ///< Name, String or Property; value.
    Splice,         ///< Operand.
    KeywordSplice,  ///< Operand.
    Subscript,      ///< Sequence, then the indices.
    Slice,          ///< Start, stop, and perhaps step.
    Attribute,      ///< Operand; Name, String or Property.
    Dict,           ///< Lists of a key and a value, and KeywordSplices; or a Comprehension of one.
    Graph,          ///< A List of Parameters, a Block of Lets, the results.
    Parameter,      ///< A Name or a Splice of one; type.

    // Clauses of a rule. A target is a Name or a List of targets.
    Block,    ///< The clauses.
    Match,    ///< Pattern.
    Where,    ///< Condition.
    Let,      ///< Target, value.
    Rewrite,  ///< Value.
    Replace,  ///< Old, new.
    Set,      ///< An Attribute, or in a test a param's Name; value.
    Order,    ///< Before, after.
    Erase,    ///< Node.
    For,      ///< Target, sequence, Block.
    If,       ///< Condition, Block, and perhaps another Block.
    Do,       ///< Call.
    Fail,     ///< Message.

    // Clauses of a test, beside Let and Set.
    Input,   ///< Name, type.
    Given,   ///< A term; or a Flag and a String.
    Expect,  ///< A term; or a Flag and, unless that is `unchanged`, a String.
    Opset,   ///< Number.
    Run,     ///< Strategy.

    // Parts of an op, beside Flags.
    Ports,       ///< The Ports.
    Port,        ///< As written: Flags ("*", "?", "ref"), a Name, and perhaps a PortType.
    PortType,    ///< Name, and perhaps the Name of the count.
    Since,       ///< Number.
    Constraint,  ///< The variable's Name, then the element types' Names.
    Attr,        ///< Name, Flag "?" or Absent, the kind's Name, and perhaps the default.
    Fact,        ///< Name, value.

    // Declarations. The first child is always what they are called.
    Dialect,   ///< Name.
    Import,    ///< String, and perhaps a Name.
    Param,     ///< Name, default.
    Function,  ///< Name, List of Names, body.
    Pattern,   ///< Name, List of Names, body.
    Op,        ///< Name or QualifiedName; Ports or Absent, twice; then the parts of its body.
    Rule,      ///< Name, Block.
    Pass,      ///< Name, strategy.
    Test,      ///< String, Block.
    Broken,    ///< Name. A declaration with a syntax error: its uses are not errors too.
  };

  Kind kind = Kind::Absent;
  /// Levels of children. The parser bounds it, so that the tree can be walked by recursion.
  std::uint16_t height = 0;
  Span span;
  std::string text;
  std::vector<Syntax> children;

  bool is(Kind wanted) const { return kind == wanted; }
  bool is_name(std::string_view name) const { return is(Kind::Name) && text == name; }
  std::size_t size() const { return children.size(); }
  const Syntax& operator[](std::size_t index) const { return children[index]; }
  /// The children from the `first` on.
  std::span<const Syntax> from(std::size_t first) const {
    return std::span(children).subspan(first);
  }

  /// The children without the one that is a label: a callee's, a keyword's or an attribute's name.
  std::span<const Syntax> subterms() const;
  /// How often `name` stands in this tree as a variable.
  std::size_t count_mentions(std::string_view name) const;
};

struct Declaration {
  Syntax syntax;
  std::string documentation;

  const Syntax& name() const { return syntax[0]; }
};

struct SyntaxFile {
  std::string documentation;
  std::vector<Declaration> declarations;
  /// Null for a rule that was given as clauses.
  const SourceFile* source = nullptr;
};

/// Whether the word starts with a capital, or with `_` and a capital.
bool is_op_name(std::string_view word);

/// Whether this is `domain::Op` or a word that `is_op_name`.
bool names_op(const Syntax& syntax);

}  // namespace regraft::dsl
