"""The index of who is in which video or photo, and when."""
