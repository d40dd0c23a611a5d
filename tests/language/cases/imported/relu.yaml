# A YAML file that imports DSL, for declarations.graft to import.
imports: [helpers.graft]
rules:
  - {name: relu_twice, match: Relu(x), rewrite: twice(x)}
