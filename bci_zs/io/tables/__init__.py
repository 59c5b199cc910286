"""Tables that people write, as CSV, TSV or xlsx."""
