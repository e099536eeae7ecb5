"""Turning what each sample hit into light, a batch of fragments at a time.

Each step is a short loop over a batch. Steps that only compute are kept apart from those that look
things up, so that the compiler can run them eight wide. A GPU runs them on batches of one.
"""
