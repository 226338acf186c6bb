"""The face engine: detection, alignment and embedding."""
