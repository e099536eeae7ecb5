"""Scenes as plain data: procedural assets, layouts and camera paths."""
