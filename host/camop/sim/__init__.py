"""The simulated studio: a room, people, a camera, motors and a virtual board."""
