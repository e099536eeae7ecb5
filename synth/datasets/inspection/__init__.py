"""Checking a data set, and drawing what it holds."""
