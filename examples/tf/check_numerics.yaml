# Makes a run stop at the first op that gives a NaN or an infinity, and name it.
dialect: tf

params:
  watched: Log,Rsqrt,Sqrt,RealDiv,Exp,Pow

rules:
  - name: check_numerics
    match: _(*_) as n
    where:
      - op(n) in watched.split(",") and dtype(n) in [f16, bf16, f32, f64]
      - not any([op(user) == "CheckNumerics" for user in users(n)])
    do: replace n with CheckNumerics(n, message=name(n))

tests:
  - name: a logarithm is checked once
    inputs:
      x: f32[3]
    let:
      log: Log(x, @name="log")
    given: Neg(log)
    expect: Neg(CheckNumerics(log, message="log"))
