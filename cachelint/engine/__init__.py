"""Runs the analysis; merges, prices, suppresses and baselines its findings."""
