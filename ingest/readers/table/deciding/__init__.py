"""The second step: what each column is, from its name and its cells."""
