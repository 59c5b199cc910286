"""The calibration application.

`flow` holds its state and has no Qt. `window` and `steps` draw that state and call the flow's methods.
`acquisition` and `analysis` run in processes of their own, and talk to the flow in `messages`.
"""
