"""A measurement counts once: values that the lake has from one file are not stored again from another."""
