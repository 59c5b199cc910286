"""fMRI images and the files that go with them."""
