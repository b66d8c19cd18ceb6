"""Readers and writers for every file that ecannotate touches."""
