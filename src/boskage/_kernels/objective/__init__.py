"""Gradients and leaf values for boosting."""
