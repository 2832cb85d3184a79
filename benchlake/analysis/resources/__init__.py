"""What training costs, and what monitors read."""
