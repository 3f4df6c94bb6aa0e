"""Times every feature and its baseline in one run: python -m benchmarks."""
