"""What runners measure when the user brings no model: networks, kernels, and the loops around them."""
