"""The graph around a target, and the direction of its edges."""
