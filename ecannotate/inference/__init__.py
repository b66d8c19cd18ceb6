"""From sequences to calls and motifs."""
