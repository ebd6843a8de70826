"""The outputs of a study's stages, held in memory or loaded from an output directory."""

from collections.abc import Mapping
from pathlib import Path

lazy import pandas as pd

from rocdist.config.model import StudyConfig
lazy from rocdist.data.dataset import Dataset
lazy from rocdist.io.parquet import load_dataset, read_parquet, save_dataset
lazy from rocdist.study.results import normalize_table, read_table, write_table

type Output = pd.DataFrame | Dataset | bytes
"""A result table or a batch of scores, a data set, or the content of any other file."""


class Outputs:
    """Outputs by their path relative to the output directory.

    Every stage reads its inputs from this object. `run_study` adds each stage's outputs to it. A
    workflow job passes a `directory`, from which the outputs of earlier jobs are loaded.
    """

    def __init__(self, study: StudyConfig, directory: Path | None = None) -> None:
        self.study = study
        self.in_memory: dict[str, Output] = {}
        self.directory = directory
        self._tables: dict[str, pd.DataFrame] = {}

    def get_table(self, path: str) -> pd.DataFrame:
        """Return the result table at `path`. It is cached, so callers must not mutate it."""
        if path not in self._tables:
            table = self.in_memory.get(path)
            self._tables[path] = (
                normalize_table(table, Path(path).stem)
                if isinstance(table, pd.DataFrame)
                else read_table(self._locate_file(path))
            )
        return self._tables[path]

    def get_dataset(self, path: str) -> Dataset:
        data = self.in_memory.get(path)
        return data if isinstance(data, Dataset) else load_dataset(self._locate_file(path))

    def get_score_batch(self, path: str) -> pd.DataFrame:
        """Return the classifiers' scores on the batch of repeated splits at `path`."""
        batch = self.in_memory.get(path)
        if isinstance(batch, pd.DataFrame):
            return batch
        with self._locate_file(path).open("rb") as file:
            return pd.DataFrame(read_parquet(file).to_pandas(use_threads=False))

    def get_bytes(self, path: str) -> bytes:
        content = self.in_memory.get(path)
        return content if isinstance(content, bytes) else self._locate_file(path).read_bytes()

    def _locate_file(self, path: str) -> Path:
        if self.directory is None:
            raise KeyError(f"No stage has produced the output {path}.")
        return self.directory / path


def save_outputs(outputs: Mapping[str, Output], directory: Path) -> None:
    """Write each output to its path under `directory`."""
    for name, output in outputs.items():
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(output, bytes):
            path.write_bytes(output)
        elif isinstance(output, Dataset):
            save_dataset(output, path)
        elif path.suffix == ".parquet":
            output.to_parquet(path)
        else:
            write_table(output, path)
