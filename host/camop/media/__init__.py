"""Frames in and out: stills, video files, cameras and drawings."""
