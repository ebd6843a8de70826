import json

import pandas as pd
from report.synthetic import create_paper_study

from rocdist.replication import sections as paper
from rocdist.study.output_paths import VERDICTS
from rocdist.study.outputs import Outputs
from rocdist.study.results import read_table, write_table


def test_table_7_ignores_claim_with_empty_fpr(tmp_path, monkeypatch):
    """A claim on an AUC row of spread.csv has `fpr` "" and must not change Table 7."""
    study = create_paper_study(tmp_path)
    monkeypatch.setattr(paper, "embed_figure", lambda *_: None)
    expected = paper.build_paper_sections(Outputs(study, tmp_path))
    claims = read_table(tmp_path / VERDICTS)
    cell = json.dumps({"quantity": "auc", "fpr": "", "column": "mean"})
    auc_claim = claims.tail(1).assign(where="Table 7", cell=cell)
    write_table(pd.concat([claims, auc_claim]), tmp_path / VERDICTS)
    assert paper.build_paper_sections(Outputs(study, tmp_path)) == expected
