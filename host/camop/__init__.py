"""camop: a camera operator in a box."""
