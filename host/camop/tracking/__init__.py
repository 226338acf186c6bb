"""From frames to named people: plan looks, detect, track, identify. `stages.py` joins them."""
