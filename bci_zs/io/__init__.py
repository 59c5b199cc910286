"""Recordings, tables, settings and model files."""
