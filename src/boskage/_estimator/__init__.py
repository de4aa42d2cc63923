"""The base classes of all estimators, and the glossary of their parameters."""
