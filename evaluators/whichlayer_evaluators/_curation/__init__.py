"""Work on golden sets and labels: audits, drafts, samples, reviews and calibration."""
