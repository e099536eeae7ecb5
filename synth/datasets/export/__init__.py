"""Writing data sets, with a module for each format."""
