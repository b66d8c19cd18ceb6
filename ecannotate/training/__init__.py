"""Pre-training, fine-tuning, calibration and reference sets."""
