"""Four classic detectors and their combination, for study. None of them is ever a fallback."""
