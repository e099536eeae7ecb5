"""`synth fit`: estimating a camera, a view and a style of boxes from footage."""
