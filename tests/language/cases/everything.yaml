# Every key of a YAML rule file.
dialect: onnx
imports:
  - imported/helpers.graft
  - {path: imported/algebra.graft, as: algebra}
params:
  max_rank: 4
  enabled: true
  label: "4"
  word: plain
  wide: f64
  axes: [0, -1]
  tolerance: {value: 1e-3, doc: How near is near enough.}
functions:
  compose(p, q): "[p[i] for i in q]"
  settings_are_typed():
    doc: YAML's types are the params' types.
    value: >-
      enabled and label == "4" and word == "plain" and wide == f64
      and axes == [0, -1] and tolerance == 0.001
patterns:
  half(x): Mul(x, 0.5) | Div(x, 2.0)
ops:
  - "custom::Halve(x: T) -> (y: T) { pure  result = type(x) }"
rules:
  - name: merge_transposes
    doc: Two transposes in a row are one.
    match: Transpose(Transpose(x, perm=p), perm=q)
    where: len(p) <= max_rank
    rewrite: Transpose(x, perm=compose(p, q))
  # A comment documents a rule too.
  - name: halve
    match: half(x)
    where: settings_are_typed()
    rewrite: custom::Halve(x)
  - name: keys_in_any_order
    do: |
      replace sine with twice(t)
      replace cosine with t
    where: [rank(x) == 2, rows == columns]
    let:
      rows, columns: shape(x)
      t: Tan(x)
    match: [Sin(x) as sine, Cos(x) as cosine]
  - name: refuse
    match: Exp(_)
    do: ['fail "no exponentials"']
passes:
  main: sequence(algebra, fixpoint(merge_transposes, halve, keys_in_any_order))
tests:
  - name: permutations compose
    inputs: &cube
      x: f32[2, 3, 4]
    given: &twice_transposed Transpose(Transpose(x, perm=[1, 0, 2]), perm=[0, 2, 1])
    expect: Transpose(x, perm=[1, 2, 0])
  - name: a setting, and aliases
    inputs: *cube
    set: {max_rank: 2}
    given: *twice_transposed
    expect: unchanged
  - name: patterns and ops
    inputs: *cube
    opset: 17
    given: Div(x, 2)
    expect: custom::Halve(x)
  - name: lists
    inputs:
      x: f32[2, 2]
    let: {t: Tan(x)}
    given: [Sin(x), Cos(x)]
    expect: [twice(t), t]
  - name: text
    given:
      text: |
        <ir_version: 8, opset_import: ["" : 17]>
        g (float[2] x) => (float[2] y) { a = Neg(x)  b = Neg(a)  y = Abs(b) }
    expect:
      text: |
        <ir_version: 8, opset_import: ["" : 17]>
        g (float[2] x) => (float[2] y) { y = Abs(x) }
  - name: an error
    inputs: *cube
    run: refuse
    given: Exp(x)
    expect: {error: no exponentials}
