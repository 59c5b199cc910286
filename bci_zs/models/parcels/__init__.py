"""Supervised clustering (Michel et al. 2011): a Ward tree over voxels, cut where it helps prediction."""
