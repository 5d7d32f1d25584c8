"""Thin commands. Heavy imports stay inside each, so that ``--help`` is instant."""
