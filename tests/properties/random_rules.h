// Rules that edit without care, so that many of their applications must be skipped.
#pragma once

#include "tests/properties/sketch.h"

namespace regraft::properties {

/// Each binds the nodes `a` and `b`, and the values `x` and `y`.
inline std::string random_match() {
  return one_of<std::string>({
      "match NEG(x) as a  let b = a  let y = x",
      "match ADD(x, y) as a  let b = producer(y)",
      "match SUB(_(x, *_) as b, y) as a",
      "match _(*_, _(*_, x, *_) as b, *_) as a  let y = inputs(a)[0]",
      "match _(*_, x, *_) as a  match _(*_, x, *_) as b  let y = inputs(b)[-1]",
      "match _(*_, x, *_) as b  match _(*_, b, *_) as a  let y = inputs(a)[-1]",
  });
}

inline std::string random_value(int depth) {
  const std::size_t choice = below(depth > 0 ? 8 : 4);
  if (choice < 4) return std::string(1, "xyab"[choice]);
  if (choice == 4) return one_of<std::string>({"constant(5.0)", "constant([1.0, 2.0])"});
  const std::string first = random_value(depth - 1);
  if (choice == 5) return fmt::format("NEG({}, @type=f32[])", first);
  return fmt::format("{}({}, {}, @type=f32[])", choice == 6 ? "ADD" : "SUB", first,
                     random_value(depth - 1));
}

inline std::string random_edit(const Spelling& spelling) {
  const std::string node = one_of<std::string>({"a", "b"});
  const std::string value = random_value(2);
  switch (below(spelling.dialect == "onnx" ? 5 : 7)) {
    case 0: return fmt::format("replace {} with {}", node, value);
    case 1: return fmt::format("replace x with {}", value);
    case 2: return fmt::format("replace uses({})[:1] with {}", node, value);
    case 3: return fmt::format("if not users({0}) and not is_output({0}) {{ erase {0} }}", node);
    case 4: return fmt::format("if op(a) == \"NEG\" {{ set a.@name = \"renamed\" }}");
    case 5: return fmt::format("order {} before {}", node, value);
    default: return fmt::format("replace control_uses({}) with {}", node, value);
  }
}

inline std::string with_ops_of(const Spelling& spelling, std::string text) {
  for (const auto& [placeholder, op] :
       {std::pair{"NEG", spelling.neg}, {"ADD", spelling.add}, {"SUB", spelling.sub}}) {
    for (auto at = text.find(placeholder); at != std::string::npos; at = text.find(placeholder)) {
      text.replace(at, 3, op);
    }
  }
  return text;
}

inline Rules random_rules(const Spelling& spelling) {
  std::string text = fmt::format("dialect {}\n", spelling.dialect);
  for (const char* const name : {"first", "second"}) {
    text += fmt::format("rule {} {{\n  {}\n", name, random_match());
    const bool rewrites = below(3) == 0;
    if (rewrites)
      text += fmt::format(
          "  where len(outputs(a)) == 1 and not is_tuple(a) and not is_tuple(b)\n  rewrite {}\n",
          random_value(2));
    for (std::size_t left = below(2) + (rewrites ? 0 : 1); left > 0; --left) {
      text += fmt::format("  {}\n", random_edit(spelling));
    }
    text += "}\n";
  }
  text += fmt::format("pass main = sequence(once(first, second){}, once(second))\n",
                      one_of<std::string>({"", ", cse()", ", dce()"}));
  text = with_ops_of(spelling, std::move(text));
  RC_LOG() << text << '\n';
  return Rules::parse(text);
}

}  // namespace regraft::properties
