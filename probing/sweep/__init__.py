"""Many models on several tasks, here or on Slurm."""
