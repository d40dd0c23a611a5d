# Trades a square root and a division for cheaper ops. The last bit of a result may change.
dialect: hlo

rules:
  - name: use_rsqrt
    match: Divide(x, Sqrt(y))
    where: exclusive()
    rewrite: Multiply(x, Rsqrt(y))

tests:
  - name: a division goes
    inputs:
      x: f32[4]
      y: f32[4]
    given: Divide(x, Sqrt(y))
    expect: Multiply(x, Rsqrt(y))
