"""The one training loop, and the batches that feed it."""
