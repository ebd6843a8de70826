"""`NotApplicable` becomes a note in the table, and any other exception stops the study."""

import numpy as np
import pytest
from studies import build_scored_study, make_patients

import rocdist
from rocdist import curves, inference
from rocdist.study.check import fetch_and_prepare_dataset
from rocdist.study.tabulate import tabulate_stage
from rocdist.study.training import scoring

DATASET_WITH_CLASSIFIER = {
    "scores": ["weak"],
    "features": ["strong"],
    "classifiers": ["LR"],
    "splits": 2,
}


def run_all_stages(directory, data, dataset):
    scored, study, name = build_scored_study(directory, data, dataset)
    batch = scoring.score_splits(fetch_and_prepare_dataset(study, name), study, name, range(1, 3))
    return {
        stem: table
        for stage in ("estimate", "test", "spread")
        for stem, table in tabulate_stage(stage, scored, study, name, [batch]).items()
    }


def make_raising_stub(error):
    def raise_error(*arguments, **options):
        raise error

    return raise_error


@pytest.mark.parametrize(
    ("module", "function", "note_table"),
    [
        (inference, "estimate_auc", "summary"),
        (inference, "estimate_bands", "operating_points"),
        (inference, "estimate_models", "summary"),
        (inference, "run_fit_test", "tests"),
        (inference, "find_cutoffs", None),
        (inference, "run_curve_dominance_test", None),
        (curves, "estimate_curve", None),
    ],
)
def test_not_applicable_becomes_note_and_other_errors_propagate(
    tmp_path, monkeypatch, module, function, note_table
):
    monkeypatch.setattr(module, function, make_raising_stub(ValueError("a bug")))
    with pytest.raises(ValueError, match="a bug"):
        run_all_stages(tmp_path, make_patients(), DATASET_WITH_CLASSIFIER)
    if note_table:
        monkeypatch.setattr(module, function, make_raising_stub(rocdist.NotApplicable("no answer")))
        assert (
            run_all_stages(tmp_path, make_patients(), DATASET_WITH_CLASSIFIER)[note_table]
            .note.str.contains("No answer.")
            .any()
        )


def test_degenerate_scores_give_notes_and_no_error(tmp_path):
    data = make_patients()
    is_case = data.status == "ill"
    scores = {
        "constant": 1.0,
        "perfect": data.weak + 100 * is_case,
        "inverted": data.weak - 100 * is_case,
        "infinite": np.select([data.weak > 1, data.weak < -1], [np.inf, -np.inf], data.weak),
        "only_infinite": np.where(data.weak > 0, np.inf, -np.inf),
        "one_case": data.weak.mask(is_case & (data.index > 0)),
        "other_case": data.weak.mask(is_case & (data.index != 3)),
        "one_control": data.weak.mask(~is_case & (data.index > 1)),
    }
    dataset = DATASET_WITH_CLASSIFIER | {
        "scores": list(scores),
        "features": ["perfect"],
        "allow": "perfect",
    }
    tables = run_all_stages(tmp_path, data.assign(**scores), dataset)
    assert tables["summary"].note.all()
    assert tables["tests"].note[tables["tests"].p_value.isna()].all()
    assert tables["spread"].query("quantity == 'auc'")["mean"].tolist() == [1]
