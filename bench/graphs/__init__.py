"""Writers of the benchmarks' graphs, each run as a program in its runtime's environment."""
