"""Running a user's own Python files. Only the command line names them: a run folder never does."""

import importlib
import sys
from pathlib import Path

from jaxmarl_social.core.errors import ConfigError


def load_plugin(source: str) -> None:
    """Import a file, or a module by its name. A file may import its neighbours."""
    path = Path(source).expanduser().resolve()
    if source.endswith(".py"):
        if not path.is_file():
            raise ConfigError(f"there is no file {path}.", "--plugin")
        sys.path.insert(0, str(path.parent))
        found = getattr(importlib.import_module(path.stem), "__file__", None) if "." not in path.stem else None
        if found is None or Path(found).resolve() != path:
            raise ConfigError(f"{path.name} cannot be imported under that name. Rename it.", "--plugin")
        return
    try:
        importlib.import_module(source)
    except (ModuleNotFoundError, ValueError, TypeError) as error:
        if source and not source.startswith(getattr(error, "name", None) or "."):
            raise
        raise ConfigError(f"must be a .py file or an installed module, got '{source}'.", "--plugin") from None
