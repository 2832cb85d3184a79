"""How a lake lies on disk: its columns, its files, and what its sources remember."""
