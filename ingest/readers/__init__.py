"""A module a format. Each one that defines `READER` or `READERS` is found by `ingest.formats`."""
