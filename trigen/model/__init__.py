"""Counts, and the language models that turn them into probabilities."""
