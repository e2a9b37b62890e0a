"""Searches for blankets and graphs. They know a test only through its protocol."""
