"""Sending rows down trees."""
