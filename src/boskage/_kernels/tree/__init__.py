"""A tree's node arrays, and passes over them."""
