"""What the grower asks of a split finder, and the exact finders that answer it."""
