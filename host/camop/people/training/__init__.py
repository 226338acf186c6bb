"""Small networks trained on the frozen recognizer, in NumPy, so that any computer can train them."""
