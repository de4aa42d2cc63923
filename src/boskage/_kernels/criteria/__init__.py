"""What a split is scored on."""
