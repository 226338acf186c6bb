"""The box that runs all day: its parts, their faults, and their recovery."""
