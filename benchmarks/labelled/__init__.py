"""Public sets that people labelled, put through our own checks."""
