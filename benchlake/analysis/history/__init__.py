"""Where along its commits a series changed its level."""
