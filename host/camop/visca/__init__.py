"""VISCA over IP: its messages, and a VISCA camera as camop's head. remote/visca.py is the other direction."""
