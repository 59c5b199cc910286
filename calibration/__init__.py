"""The calibration phase: protocol, training, validation, study, reports and the GUI."""
