"""Read, write, pair, split and check data sets."""
