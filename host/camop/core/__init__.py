"""Geometry, files and threads."""
