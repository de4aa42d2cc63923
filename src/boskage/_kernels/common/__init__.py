"""Number types, memory, sorting and threads."""
