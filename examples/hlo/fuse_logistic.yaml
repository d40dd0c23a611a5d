# For backends that have a logistic instruction. JAX spells it 1 / (1 + exp(-x)).
dialect: hlo

patterns:
  ones(): splat(1) | Broadcast(1, dimensions=[])

rules:
  - name: fuse_logistic
    match: Divide(ones(), Add(Exp(Negate(x)), ones())) as old
    rewrite: Logistic(x, @type=type(old))

tests:
  - name: four instructions become one
    inputs:
      x: f32[2, 3]
    let:
      one: Broadcast(constant(1.0, f32), dimensions=[], @type=type(x))
    given: Divide(one, Add(one, Exp(Negate(x))))
    expect: Logistic(x)
