"""Who is speaking, from lips and sound. docs/speakers.md gives the method."""
