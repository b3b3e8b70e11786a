"""A report's folder holds `report.html`, which needs no network and no other file, and the same results for other
tools.

- `table.csv` has the columns `game`, `method`, `metric`, `iqm`, `low`, `high` and `seeds`, with the best method first.
  A method that failed has a row without figures, whose metric is `problem: ` and the reason.
- `table.tex` is a whole `table` environment that needs `booktabs`. Names are converted to ASCII. A few symbols need
  `amssymb`, and Cyrillic needs the `T2A` font encoding.
- `figures/` has each figure as a PDF, and `tables/` has each table as CSV and as a bare `tabular`.
- `marl_eval.json` has the finished seeds for marl-eval, with names in lower case. Methods with different numbers of
  seeds or different logged steps go into separate environments, such as `ipd 2`. A metric that is missing anywhere in
  an environment is left out of it. marl-eval 0.0.4 draws its axis of steps slightly short, but the file's `step_count`
  is exact.

`.written.json` lists what the report wrote, and nothing else is ever removed. If you have edited a file that must be
written again, your version moves to `earlier/<n>/` with a warning.
"""

import contextlib
import itertools
import os
import re
import warnings
from collections.abc import Mapping
from pathlib import Path

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.storage.content import content_key
from jaxmarl_social.storage.files import read_mapping, write_atomically, write_json, writing
from jaxmarl_social.storage.links import subfolder

SUBFOLDERS = ("figures", "tables")
_RECORD = ".written.json"  # for each file, the content keys that it may have if nobody has edited it
_NAME = re.compile(rf"(({'|'.join(SUBFOLDERS)})/)?\w+\.\w+")


def write_report_files(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """Write `files` in their order, in place of an earlier report's files.

    One of those that the user has edited moves to `earlier/`. A file that the user has added stays, and a figure or a
    table that would have had its name gets a number.
    """
    for name in SUBFOLDERS:
        subfolder(folder, name)
    written = _read_record(folder)
    contents = {
        _free_name(folder, name, written, files): content.encode() if isinstance(content, str) else content
        for name, content in files.items()
    }
    keys = {name: [content_key(content)] for name, content in contents.items()}
    known = {name: [*written.get(name, ()), *keys.get(name, ())] for name in written | keys}
    with writing(folder):
        present = [name for name in known if (folder / name).is_file()]
        edited = [name for name in present if content_key(folder / name) not in known[name]]
        if in_the_way := [name for name in edited if name in contents]:
            earlier = move_to_earlier(folder, in_the_way)
            if written:
                warnings.warn(f"{', '.join(in_the_way)} had been edited, and moved to {earlier}.", stacklevel=2)
        write_json(folder / _RECORD, known)  # After a kill, the old files and the new are both still known.
        for name in {*present} - {*edited, *contents}:
            (folder / name).unlink()
    for name, content in contents.items():
        write_atomically(folder / name, content)
    write_json(folder / _RECORD, keys)


def move_to_earlier(folder: Path, names: list[str]) -> Path:
    """Move these files of `folder` to a new `earlier/<number>/`, which is returned."""
    home = subfolder(folder, "earlier")
    earlier = next(path for number in itertools.count(1) if not os.path.lexists(path := home / str(number)))
    with writing(earlier):
        for name in names:
            (earlier / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).rename(earlier / name)
    return earlier


def _read_record(folder: Path) -> dict[str, list[str]]:
    """Empty before format 4. It may come from anyone, so it counts only for names that a report could have."""
    with contextlib.suppress(ConfigError):
        record = read_mapping(folder / _RECORD)
        return {name: keys for name, keys in record.items() if _NAME.fullmatch(name) and isinstance(keys, list)}
    return {}


def _free_name(folder: Path, name: str, written: Mapping[str, list[str]], files: Mapping[str, object]) -> str:
    """Without a record, a file of this name is most likely an earlier report's, and so gives way."""
    if "/" not in name or not written:
        return name
    stem, _, suffix = name.rpartition(".")
    numbered = (other for number in itertools.count(2) if (other := f"{stem}_{number}.{suffix}") not in files)
    return next(x for x in itertools.chain([name], numbered) if x in written or not os.path.lexists(folder / x))
