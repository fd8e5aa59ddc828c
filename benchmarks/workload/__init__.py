"""What benchmarks/scoring.py scores, and what it scores it with."""
