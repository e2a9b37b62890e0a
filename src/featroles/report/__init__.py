"""Renders results. It computes no statistics."""
