"""Faces joined into tracks, and where to look next."""
