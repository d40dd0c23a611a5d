# Pins ops that sort or search to the host.
dialect: tf

params:
  host: /device:CPU:0

rules:
  - name: pin_to_host
    match: (TopKV2(*_) | Where(*_) | Unique(*_)) as n
    do: set n.@device = host

tests:
  - name: only the search moves
    inputs:
      x: f32[8]
    let:
      scores: Relu(x, @device="/device:GPU:0")
    given: TopKV2(scores, 2, @device="/device:GPU:0")
    expect: TopKV2(scores, 2, @device="/device:CPU:0")
