"""The order in which nodes are split, for any split finder."""
