"""The web app: a thin file a page."""
