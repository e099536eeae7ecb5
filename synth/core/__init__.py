"""Frames, labels, configuration, seeding and errors."""
