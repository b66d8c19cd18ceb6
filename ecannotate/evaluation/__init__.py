"""Scores for predictions against known labels."""
