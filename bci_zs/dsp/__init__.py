"""Causal signal processing: samples in, features out."""
