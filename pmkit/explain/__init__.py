"""Explanations and findings, derived from the causes that a trace records."""
