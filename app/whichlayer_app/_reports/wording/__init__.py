"""Sentences and figures as plain strings, for outlines and screens alike."""
