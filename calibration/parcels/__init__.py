"""Supervised parcels for a task, behind `parcellate`."""
