"""Output that only the terminal has: an explanation, lists, topics and a calibration."""
