"""Stimuli for experiments with people."""
