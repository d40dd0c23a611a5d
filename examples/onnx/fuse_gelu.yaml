# Fuses GELU, as exporters spell it below opset 20, into onnxruntime's own op.
dialect: onnx

patterns:
  twice_cdf(x): Add(Erf(Div(x, near(1.41421, 1e-4)) | Mul(x, near(0.70711, 1e-4))), 1.0)

rules:
  - name: fuse_gelu
    doc: Exporters apply the factor of a half at different points.
    match: >
      Mul(Mul(x, twice_cdf(x)), 0.5) | Mul(Mul(x, 0.5), twice_cdf(x))
      | Mul(x, Mul(twice_cdf(x), 0.5))
    where: dtype(x) == f32 and exclusive()
    rewrite: com.microsoft::Gelu(x, @type=type(x))

tests:
  - name: halved last
    inputs:
      x: f32[2, 4]
    given: Mul(Mul(x, Add(Erf(Div(x, 1.4142135)), 1.0)), 0.5)
    expect: com.microsoft::Gelu(x, @type=type(x))
