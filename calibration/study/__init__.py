"""The comparison of five selectors, behind `compare`."""
