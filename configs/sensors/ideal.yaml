# No optics, noise or processing: apparent temperature, stretched from its minimum to its maximum.
linear_share: 1
