"""Selectors, decoders, parcels and metrics: arrays in, arrays out."""
