"""Comparing runs, and deciding whether one may ship."""
