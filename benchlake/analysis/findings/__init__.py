"""What the lake has to say, in plain sentences: what changed, what wins, what to ship, what to doubt, what failed."""

from benchlake.analysis.findings.finding import Finding
from benchlake.analysis.findings.ranking import findings, headlines, why_none

__all__ = ["Finding", "findings", "headlines", "why_none"]
