"""Pure functions: sun, sky, heat balance, band radiance and atmosphere."""
