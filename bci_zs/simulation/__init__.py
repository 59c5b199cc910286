"""The virtual amplifier's signal."""
