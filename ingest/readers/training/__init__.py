"""Training results: TensorFlow step times, and the memory that a gradient-accumulation study saved."""
