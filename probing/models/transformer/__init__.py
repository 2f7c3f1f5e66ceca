"""Models that the transformers library loads."""
