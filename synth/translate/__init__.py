"""The glue between data sets and `cyclegan`."""
