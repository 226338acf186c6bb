"""What a face tells over time: its pulse, and whether it is speaking."""
