"""The engine: chunks and markers in, events out."""
