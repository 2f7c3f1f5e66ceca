"""One task on one model, and the folder that keeps it."""
