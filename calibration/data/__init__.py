"""From files to labelled trials. `loading` is the way in."""
