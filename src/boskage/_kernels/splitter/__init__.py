"""The exact best split of a node, from its rows."""
