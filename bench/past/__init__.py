"""Measuring a command at past commits, each in a worktree of its own."""
