"""From paths to sources: finding files, deciding which to read, and committing them."""
