"""RGB to thermal translation: arrays in, arrays out. Only some modules need torch."""
