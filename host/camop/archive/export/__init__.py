"""Appearances in forms that people can use."""
