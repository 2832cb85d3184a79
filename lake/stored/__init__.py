"""How a lake lies on disk: its files and their checksums, and what names a run in every lake."""
