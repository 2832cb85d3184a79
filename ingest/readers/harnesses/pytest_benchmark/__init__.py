"""pytest-benchmark. Its "rounds" all run in one process, so here they are the iterations of one round."""
