"""Decoding and encoding images and videos."""
