"""hyperfine, versions 1 and 2. Each of its runs is a fresh process, and so a round."""
