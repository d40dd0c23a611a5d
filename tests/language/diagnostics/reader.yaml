# Messages point into the YAML file, however a scalar is written.

# --- unknown keys
dialect: onnx
rule: []
#< unknown key 'rule'; did you mean 'rules'?
rules:
  - name: r
    mtach: Relu(x)
#   ^ unknown key 'mtach'; did you mean 'match'?
    priority: 1
#   ^ unknown key 'priority'; the keys here are name, doc, match, where, let, rewrite, do

# --- errors inside plain, quoted and block scalars
dialect: onnx
rules:
  - name: r
    match: Rleu(x)
#          ^ unknown op 'Rleu'; did you mean 'Relu'?
    where:
      - 'name(x) != ''é'' and single'
#                             ^ unknown name 'single'
      - "name(x) != \"\u00e9\" and\tdouble"
#                                   ^ unknown name 'double'
      - &shared rank(x) > anchored
#                         ^ unknown name 'anchored'
      - rank(x) > 0
        and continued
#           ^ unknown name 'continued'
    let:
      y: >-
        Add(x,

          folded)
#         ^ unknown name 'folded'
    do: |
      # A comment.
      if rank(y) == 2 {
        fail literal
#            ^ unknown name 'literal'
      }
    rewrite: [y, listed]
#                ^ unknown name 'listed'

# --- a syntax error in one rule leaves the others checked
dialect: onnx
rules:
  - {name: a, match: Relu(x}
#                          ^ expected ',' or ')', found the end
  - {name: b, match: Rleu(x)}
#                    ^ unknown op 'Rleu'; did you mean 'Relu'?
passes:
  main: once(a, b)

# --- wrong shapes
dialect: [onnx]
#        ^ expected a name, found a list
params: [a, b]
#       ^ expected a map, found a list
rules:
  - just text
#   ^ expected a map, found text
  - match: Relu(x)
#   ^ this needs the key 'name'
  - name: r
    match:
#   ^ expected an expression, found nothing
  - name: two words
#             ^ expected nothing more, found 'words'
    match: {Relu: x}
#          ^ expected an expression, found a map
tests: {name: t}
#      ^ expected a list, found a map

# --- a key twice
params:
  depth: 1
# ^ note: it is also given here
  depth: 2
# ^ the key 'depth' is given twice

# --- heads and long forms
functions:
  no_parentheses: 1
#               ^ expected '(', found the end
  f(x): {doc: Lacks a value.}
#       ^ this needs the key 'value'
imports:
  - {path: left.graft, az: left}
#                      ^ unknown key 'az'; did you mean 'as'?

# --- sides of a test
dialect: onnx
tests:
  - {name: a, given: {error: x}, expect: unchanged}
#                     ^ unknown key 'error'; the keys here are text, file
  - {name: b, given: 1, expect: {text: x, file: y}}
#                               ^ expected exactly one key
  - {name: c, given: 1, expect: 1, opset: newest}
#                                         ^ expected the number of an operator set, such as 17

# --- warnings
dialect: onnx
rules:
  - name: r
    match: Add(x, y)
#                 ^ warning: 'y' is never used; if that is meant, write '_' or '_y'
    rewrite: x

# --- not YAML
rules:
  - name: a
   match: b
#  ^ invalid YAML: end of sequence not found

# --- two documents
dialect: onnx
---
#< invalid YAML: a rule file is one document
dialect: onnx

# --- an alias inside its anchor
params:
  a: &loop [*loop]
#           ^ invalid YAML: this alias stands inside its anchor

# --- aliases that multiply
params:
  a: &a [1, 1, 1, 1, 1, 1, 1, 1, 1, 1]
  b: &b [*a, *a, *a, *a, *a, *a, *a, *a, *a, *a]
  c: &c [*b, *b, *b, *b, *b, *b, *b, *b, *b, *b]
  d: &d [*c, *c, *c, *c, *c, *c, *c, *c, *c, *c]
  e: &e [*d, *d, *d, *d, *d, *d, *d, *d, *d, *d]
  f: &f [*e, *e, *e, *e, *e, *e, *e, *e, *e, *e]
#                    ^ invalid YAML: aliases expand to over 1000000 bytes

# --- not a map
- a
#< expected a map, found a list
