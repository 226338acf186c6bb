"""Whom to follow and where to aim."""
