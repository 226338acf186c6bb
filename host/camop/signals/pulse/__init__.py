"""Pulse from the colour of the skin. docs/pulse.md gives the method."""
