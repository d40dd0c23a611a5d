dialect: onnx
functions:
  choice(c, x): |
    If(c, then_branch=graph() { let s = Sin(x) return [Mul(s, x)] }, else_branch=graph() { Cos(x) })
rules:
  - name: branch
    match: Where(c, Neg(x), x)
    rewrite: choice(c, x)
  - name: wrap_choice
    match: If(_) as n
    where: is_top_level(n)
    let:
      g, xs, ys: outline([n])
    rewrite: call(g, xs, {})
  - name: capture_in_function
    match: Abs(x) as n
    rewrite: "call(graph(a: x) { Add(a, x) }, [x])"
tests:
  - name: branches capture the values around them
    run: branch
    inputs: {c: "bool[]", x: "f32[4]"}
    given: Where(c, Neg(x), x)
    expect: choice(c, x)
  - name: what a subgraph captures is an input of the outline
    run: wrap_choice
    inputs: {c: "bool[]", x: "f32[4]"}
    given: choice(c, x)
    expect: "call(graph(p: c, q: x) { choice(p, q) }, [c, x])"
  - name: a function captures nothing
    run: capture_in_function
    inputs: {x: "f32[4]"}
    given: Abs(x)
    expect: unchanged
