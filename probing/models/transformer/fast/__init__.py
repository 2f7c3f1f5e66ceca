"""The default engine: the model's own code, with every short cut that passes a self-check."""
