"""Benchmarks: each module measures one job beside a baseline, in the same run."""
