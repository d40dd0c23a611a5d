# For runtimes that lack HardSwish.
dialect: onnx

rules:
  - name: expand_hard_swish
    match: HardSwish(x)
    rewrite: Mul(x, HardSigmoid(x, alpha=1 / 6, beta=0.5))

tests:
  - name: becomes a product
    inputs:
      x: f32["batch", 4]
    given: HardSwish(x)
    expect: Mul(x, HardSigmoid(x, alpha=1 / 6))
