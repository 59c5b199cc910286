"""Inlets and outlets: the only package that imports pylsl."""
