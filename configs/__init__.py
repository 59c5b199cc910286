"""The presets and the built-in attribute table."""
