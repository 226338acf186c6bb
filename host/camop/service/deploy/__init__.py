"""Deploying over ssh: `send` runs on the laptop, and `receive` on the box."""
