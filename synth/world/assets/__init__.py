"""Procedural meshes. Each maker takes a generator and returns one variant."""
