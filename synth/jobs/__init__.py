"""Render, translate, distort and export, on one shared runner."""
