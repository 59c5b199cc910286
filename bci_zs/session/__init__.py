"""The loop that joins a source, the engine, the recorder, the outlet and the display."""
