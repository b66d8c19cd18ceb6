"""Torch modules: the encoders, double-scale attention, the classifiers and the ranker."""
