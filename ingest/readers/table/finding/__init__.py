"""The first step: from a file to its tables, as cells of text."""
