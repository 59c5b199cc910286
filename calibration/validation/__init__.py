"""How well a decoder works on trials that it has not seen. `evaluation` is the way in."""
