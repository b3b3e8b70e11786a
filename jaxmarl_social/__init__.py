"""Cooperation and conflict between learning agents, in pure JAX.

Names are imported on first use, so a program that only plays the games loads nothing else.
"""

import lazy_loader

__version__ = "0.2.0"

# The public names are listed in __init__.pyi, where editors and type checkers see them too.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
