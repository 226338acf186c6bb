"""The clean picture and sound that come out: encoded once, for the recorder, viewers and a push."""
