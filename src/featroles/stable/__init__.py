"""Predictors that survive interventions."""
