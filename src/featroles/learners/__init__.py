"""Models fitted on arrays."""
