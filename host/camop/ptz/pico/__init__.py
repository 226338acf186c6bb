"""The serial link to the pan/tilt board."""
