"""The training table: its columns, their ranks, and samples of its rows."""
