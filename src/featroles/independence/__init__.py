"""Batched conditional independence tests, behind one protocol."""
