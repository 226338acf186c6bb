"""VISCA over IP: its messages, and a VISCA camera as camop's head."""
