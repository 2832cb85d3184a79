"""Reading logs: finding files, telling formats apart, and a reader a format."""
