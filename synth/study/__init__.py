"""Train on one data set, score on a real one, report."""
