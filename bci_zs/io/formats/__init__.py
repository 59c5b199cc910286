"""One reader for each format of recording. `readers` chooses among them."""
