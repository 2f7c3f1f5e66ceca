"""Clozes in, log-probabilities out."""
