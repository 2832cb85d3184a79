"""Working out a merge: which sources of two lakes are the same, and what one lake has more of them."""
