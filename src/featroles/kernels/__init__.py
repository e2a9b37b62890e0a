"""Compiled loops. They see only arrays and numbers."""
