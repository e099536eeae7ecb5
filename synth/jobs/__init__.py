"""Render, export, distort and restore: each a short use of the runner."""
