"""Scorers and controls that need no transformer."""
