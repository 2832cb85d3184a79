"""The library: `Lake`, its answers, and recording from Python. Heavy modules load only when they are needed."""
