"""The two ways in which measuring goes wrong."""

from benchlake.errors import BenchlakeError


class MissingRequirement(BenchlakeError):
    """A device, runtime or file is not there. It is raised before any measuring, and gives the remedy."""


class StepFailed(BenchlakeError):
    """A step could not be measured. Its cell fails, and the sweep goes on."""
