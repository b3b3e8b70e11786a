"""The files of one tournament: pairs.csv, heatmap.png, schelling.png, trajectories.json and summary.json."""

from pathlib import Path

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.storage.run_folder import RunFolder


class TournamentFolder(RunFolder):
    """It shares a run's lock and summary.json, so that neither is ever written over the other."""

    def __init__(self, path: str | Path) -> None:
        super().__init__(path)
        self._files = [self.path / name for name in ("pairs.csv", "heatmap.png", "schelling.png", "trajectories.json")]
        self.pairs_path, self.heat_map_path, self.schelling_path, self.trajectories_path = self._files

    def check_unused(self) -> None:
        if self.holds_run or any(path.exists() for path in self._files):
            raise ConfigError(f"{self.path} already holds results. Choose another folder.", "out")
