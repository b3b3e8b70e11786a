"""Builds the manual's site. `mkdocs.yml` names `hooks.py`, which calls the rest."""
