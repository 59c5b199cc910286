"""The Qt ranking window, and the widgets that calibration reuses."""
