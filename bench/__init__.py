"""Measures rasterd beside its peers. docs/benchmark.md gives the method."""
