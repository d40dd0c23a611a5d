// Rules in the form that the engine runs: names are resolved to slots, ops and builtins, params to
// their values, and named patterns are expanded. Front ends produce it; it has no syntax.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/support/source.h"
#include "regraft/datum.h"
#include "regraft/operators.h"

namespace regraft {

class OpTable;
struct Function;
struct RuleOutline;
namespace detail {
struct Builtin;
}

/// A variable's index in the frame of its rule, function or test. A slot starts as `None`.
using Slot = std::uint32_t;

/// What `@name`, `@device` and `@type` stand for.
enum class Property : std::uint8_t { None, Name, Device, Type };

/// What a `for` or a `let` binds: one slot, or if it has parts, the elements of a list.
struct Target {
  Span span;
  Slot slot = 0;
  std::vector<Target> parts;
  /// The `*rest` among the parts, which takes the list of the elements that the others leave.
  std::optional<std::size_t> starred;
};

struct Expr {
  enum class Kind : std::uint8_t {
    Literal,        ///< `value`.
    Variable,       ///< `slot`.
    List,           ///< The operands, any of which may be a Splice.
    Splice,         ///< `*operand`, in a list or a call.
    Format,         ///< The operands as `str` gives them, joined.
    Negate,         ///< `-operand`.
    Not,            ///< `not operand`.
    And,            ///< Two or more operands.
    Or,             ///< Two or more operands.
    Binary,         ///< Two operands and `operators[0]`.
    Compare,        ///< A chain: n operands and n - 1 `operators`.
    Conditional,    ///< Condition, value if true, value if false.
    Index,          ///< Sequence, index. On an element type, `f32[2]`, use TensorType.
    Slice,          ///< Sequence, start, stop, step; a missing bound is the literal `None`.
    TensorType,     ///< Element type, then the dims, any of which may be a Splice.
    Attribute,      ///< `operand.name`, or `operand.@property`.
    Comprehension,  ///< The element, then a Generator, then Generators and Filters.
    Generator,      ///< `for target in operand`.
    Filter,         ///< `if operand`.
    Call,           ///< `function`, with positional operands; any may be a Splice.
    Builtin,        ///< `builtin`, likewise.
    Op,             ///< Builds op `name` from operands, Splices, Keywords and KeywordSplices.
    Keyword,        ///< `name=operand`, or `@property=operand`.
    KeywordSplice,  ///< `**operand`.
    Cached,         ///< The operand, a Call, evaluated once for each list of arguments.
    Graph,          ///< A new graph: Parameters, then Lets, then its results.
    Parameter,      ///< `target: operand`; if the operand is a Splice, `target` is a list.
    Let,            ///< `let target = operand`.
  };

  Kind kind = Kind::Literal;
  Property property = Property::None;
  Slot slot = 0;
  Symbol name;
  Datum value;
  std::vector<Expr> operands;
  std::vector<Operator> operators;
  const Function* function = nullptr;
  const detail::Builtin* builtin = nullptr;
  Target target;
  Span span;
};

/// A pattern's subject is a value, `None` for an absent operand or attribute, or an attribute.
struct Pattern {
  enum class Kind : std::uint8_t {
    Any,           ///< `_`: anything but `None`.
    Bind,          ///< Binds `slot`, or compares with it if it is bound. Not `None`.
    As,            ///< Matches its one part, then is as Bind; for an op pattern, binds the node.
    Optional,      ///< `None`, which leaves its part's slots `None`, or whatever its part matches.
    Alternatives,  ///< Any of the parts, in order.
    Op,            ///< Output 0 of op `name` (of any, if empty). Parts: operands, then Keywords.
    Output,        ///< Parts: a pattern for the node, and a pattern for the output's index.
    Keyword,       ///< Attribute `name`, or `property`, matches the one part.
    KeywordRest,   ///< Last among the Keywords: binds `slot` to the attributes not named.
    Run,           ///< `*part` among operands or elements: the part matches the list of them.
    List,          ///< An attribute that is a list of the parts.
    Equal,         ///< An attribute equal to `value`, or a rank-0 constant equal to it.
    Near,          ///< As Equal for a number, within `tolerance`.
    Splat,         ///< A constant all of whose elements, as rank-0 tensors, match the one part.
    Constant,      ///< A constant. Parts: a pattern for its tensor, and perhaps for its dtype.
  };

  Kind kind = Kind::Any;
  Property property = Property::None;
  Slot slot = 0;
  Symbol name;
  Datum value;
  double tolerance = 0;
  std::vector<Pattern> parts;
  Span span;
};

struct Clause {
  enum class Kind : std::uint8_t {
    Match,    ///< `pattern`. Not within For or If.
    Where,    ///< One operand.
    Let,      ///< `target` and one operand.
    Rewrite,  ///< One operand.
    Replace,  ///< The old value or edges, and the new value.
    Set,      ///< The node and the new value, with `name` or `property`.
    Order,    ///< Before and after.
    Erase,    ///< One operand.
    For,      ///< `target`, one operand and `body`.
    If,       ///< One operand, `body` and `otherwise`.
    Do,       ///< One operand: a Builtin that is an action, or anything that gives new nodes.
    Fail,     ///< One operand.
  };

  Kind kind = Kind::Where;
  Property property = Property::None;
  Symbol name;
  Pattern pattern;
  Target target;
  std::vector<Expr> operands;
  std::vector<Clause> body;
  std::vector<Clause> otherwise;
  Span span;
};

/// Its parameters are its first slots.
struct Function {
  std::string name;
  std::size_t parameter_count = 0;
  std::size_t slot_count = 0;
  Expr body;
  Span span;
};

struct Rule {
  std::string name;
  std::string documentation;
  /// One per slot; empty for a slot that the user cannot name.
  std::vector<std::string> slot_names;
  /// The first is a Match. A further Match must bind a slot that an earlier clause has bound.
  std::vector<Clause> clauses;
  Span span;
};

struct Strategy {
  enum class Kind : std::uint8_t {
    Rule,      ///< `rule`. Outside Once and Fixpoint it runs to its fixpoint.
    Builtin,   ///< `builtin`, with `arguments`.
    Sequence,  ///< Each step in turn.
    Once,      ///< Neighbouring rules share one sweep; any other step runs once.
    Fixpoint,  ///< Neighbouring rules share one worklist; all repeats until nothing changes.
  };

  Kind kind = Kind::Sequence;
  const Rule* rule = nullptr;
  /// Stands for `rule` in a program that reads its rules only when they are needed.
  const RuleOutline* outline = nullptr;
  const detail::Builtin* builtin = nullptr;
  List arguments;
  std::vector<Strategy> steps;
  Span span;
};

struct NamedStrategy {
  std::string name;
  std::string documentation;
  Strategy strategy;
};

struct Param {
  std::string name;
  std::string documentation;
  Datum value;
};

/// One side of a test.
struct TestGraph {
  enum class Kind : std::uint8_t {
    Expression,  ///< `expression`.
    Text,        ///< `text` is a graph in the format's text form.
    File,        ///< `text` is a path, already joined to the rule file's folder.
    Unchanged,   ///< Only as what is expected.
    Error,       ///< Only as what is expected: `text` is part of the message.
  };

  Kind kind = Kind::Expression;
  Expr expression;
  std::string text;
  Span span;
};

struct TestInput {
  std::string name;
  Type type;
  Slot slot = 0;
};

struct Test {
  std::string name;
  std::vector<TestInput> inputs;
  /// Let clauses, evaluated anew for each side.
  std::vector<Clause> lets;
  std::size_t slot_count = 0;
  TestGraph given;
  TestGraph expected;
  /// Params are fixed on loading, so a test that sets some is run from a program loaded anew.
  Attributes settings;
  std::optional<int> opset;
  /// The program's `main` if there is none.
  std::optional<Strategy> strategy;
  Span span;
};

/// A rule file with all that it imports. Deques keep the addresses that its parts hold.
struct Program {
  std::string name;
  std::string documentation;
  /// "hlo", "tf", "onnx" or "any".
  std::string dialect;
  std::deque<SourceFile> files;
  /// The dialect's table, and over it the ops that the files declare.
  std::shared_ptr<const OpTable> ops;
  std::vector<Param> params;
  std::deque<Function> functions;
  std::deque<Rule> rules;
  std::vector<NamedStrategy> passes;
  Strategy main;
  /// Those of the file itself, not of its imports.
  std::vector<Test> tests;
};

}  // namespace regraft
