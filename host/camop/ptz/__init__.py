"""Pan/tilt heads, and their calibration."""
