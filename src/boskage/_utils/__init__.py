"""Argument checks and thread counts, which every layer may use."""
