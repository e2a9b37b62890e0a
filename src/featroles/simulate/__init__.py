"""Generators of simulated data with known truth."""
