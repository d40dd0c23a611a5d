"""Benchmarks of Regraft beside its peers. Run them with bench/run."""
