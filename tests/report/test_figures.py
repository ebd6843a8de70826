from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from matplotlib.text import Text
from PIL import Image
from report.synthetic import SPECIAL_CHARACTER_NAMES, create_scores_study
from stored_results import (
    load_results,
    write_figures,
    write_paper_figures,
)

from rocdist.report.figure_layout import FigureLayout, draw_figure, measure_text_width, wrap_text
from rocdist.report.panels import MarkerPlotter, assign_line_styles
from rocdist.study import output_paths
from rocdist.study.results import read_table, write_table


@pytest.fixture
def drawn_figures(monkeypatch):
    """The figures by name, recorded instead of saved."""
    figures = {}

    def record_figures(drawings, directory):
        figures.update({stem: draw_figure(drawing) for stem, drawing in drawings.items()})
        return {}

    monkeypatch.setattr("stored_results.render_figures", record_figures)
    return figures


def get_texts(figure):
    return [text.get_text() for text in figure.findobj(Text)]


def get_legend_styles(figure):
    return {
        text.get_text().split(" (AUC")[0]: (to_rgb(line.get_color()), line.get_linestyle())
        for legend in figure.legends
        for text, line in zip(legend.get_texts(), legend.get_lines(), strict=True)
    }


def test_each_figure_is_written_as_pdf_and_png(paper_study):
    results, study = paper_study
    numbered = [*(f"figure{number}" for number in range(1, 8)), "rossa_size"]
    for suffix in ("pdf", "png"):
        assert sorted(path.stem for path in results.glob(f"figures/*.{suffix}")) == numbered
        stems = {path.stem for path in results.glob(f"datasets/calls/*.{suffix}")}
        assert stems == {
            Path(path).stem for path in output_paths.list_dataset_figures(study, "calls")
        }


@pytest.mark.parametrize("study", ["paper_study", "special_character_study", "many_marker_study"])
def test_figure_content_is_not_clipped(study, request):
    results, _ = request.getfixturevalue(study)
    for path in results.rglob("*.png"):
        is_foreground = np.asarray(Image.open(path).convert("L")) < 255
        assert is_foreground.any()
        assert not is_foreground[[0, -1]].any(), path
        assert not is_foreground[:, [0, -1]].any(), path


def test_figure_files_have_truetype_fonts_and_no_creation_metadata(special_character_study):
    directory = special_character_study[0] / "datasets/trial"
    pdf = (directory / "roc.pdf").read_bytes()
    assert b"/FontFile2" in pdf
    for absent in (b"/Type3", b"CreationDate", b"atplotlib"):
        assert absent not in pdf
    assert b"atplotlib" not in (directory / "roc.png").read_bytes()


def test_figure_bytes_are_independent_of_rc_params(special_character_study, tmp_path):
    results, _ = special_character_study
    study = create_scores_study(
        tmp_path,
        SPECIAL_CHARACTER_NAMES,
        empirical_only=SPECIAL_CHARACTER_NAMES[1:2],
        settings={"confidence_level": 0.9},
    )
    with matplotlib.rc_context({"font.size": 30, "axes.grid": True, "text.usetex": True}):
        write_figures(load_results(tmp_path, study, "trial"))
    for path in results.glob("datasets/trial/*.p[dn][fg]"):
        assert path.read_bytes() == (tmp_path / path.relative_to(results)).read_bytes(), path


def test_marker_names_are_rendered_verbatim(special_character_study, drawn_figures):
    write_figures(load_results(*special_character_study, "trial"))
    for figure in drawn_figures.values():
        figure_text = "".join(get_texts(figure)).replace("\n", "")
        assert all(name in figure_text for name in SPECIAL_CHARACTER_NAMES)
        dollar_texts = [text for text in figure.findobj(Text) if "$" in text.get_text()]
        assert {text.get_parse_math() for text in dollar_texts} == {False}
    assert "90% pointwise band" in get_texts(drawn_figures["bands"])
    assert any(text.endswith("no curve for _hidden.") for text in get_texts(drawn_figures["roc"]))


def test_line_styles_match_across_figures_with_lr_blue_and_rf_red(paper_study, drawn_figures):
    write_paper_figures(*paper_study)
    write_figures(load_results(*paper_study, "calls"))
    styles = get_legend_styles(drawn_figures["figure4"])
    for stem in ("figure5", "figure6", "roc", "score_cdfs", "relative_auroc"):
        assert get_legend_styles(drawn_figures[stem]).items() <= styles.items()
    assert list(get_legend_styles(drawn_figures["figure5"])) == ["LR", "RF"]
    assert np.argmax(styles["LR"][0]) == 2
    assert np.argmax(styles["RF"][0]) == 0


def test_panels_are_square_and_plot_stored_curves(paper_study, drawn_figures):
    write_paper_figures(*paper_study)
    curves = read_table(paper_study[0] / "datasets/blood/curves.csv").query("marker == 'm1'")
    panels = zip(drawn_figures["figure7"].axes, ["tpr"] * 2 + ["relative_auroc"] * 2, strict=True)
    for ax, quantity in panels:
        assert ax.bbox.width == pytest.approx(ax.bbox.height)
        expected = curves.query("method == 'phr'")[["fpr", quantity]]
        np.testing.assert_array_equal(ax.lines[1].get_xydata(), expected)


def test_inset_is_added_only_for_nearly_coincident_curves(tmp_path, drawn_figures):
    for markers, inset_count in {"ab": 0, "abcde": 1}.items():
        study = create_scores_study(tmp_path, list(markers))
        path = tmp_path / "datasets/trial/curves.csv"
        curves = read_table(path)
        duplicate = curves.query("marker == 'a'").assign(marker="e")
        write_table(pd.concat([curves.query("marker != 'e'"), duplicate]), path)
        write_figures(load_results(tmp_path, study, "trial"))
        assert len(drawn_figures["relative_auroc"].axes[0].child_axes) == inset_count


def test_line_styles_are_unique_and_first_six_differ_in_colour_and_dashes():
    styles = [tuple(style.values()) for style in assign_line_styles(map(str, range(30))).values()]
    assert len(set(styles)) == 30
    assert [len(set(part)) for part in zip(*styles[:6], strict=True)] == [6, 6]


def test_displayed_markers_have_aucs_farthest_from_half(tmp_path):
    study = create_scores_study(tmp_path, [f"gene{i}" for i in range(32)])
    path = tmp_path / "datasets/trial/summary.csv"
    summary = read_table(path)
    summary.loc[0, "auc"] = 0.01
    write_table(summary, path)
    data = load_results(tmp_path, study, "trial")
    assert data.displayed_markers == ["gene0", *(f"gene{i}" for i in range(31, 2, -1))]
    assert data.selection_note.startswith("Of 32 markers, the 30 whose")


def test_cdf_axes_are_separate_for_scores_and_shared_for_probabilities(tmp_path, drawn_figures):
    study = create_scores_study(tmp_path, ["a", "b"], features=["x"])
    write_figures(load_results(tmp_path, study, "trial"))
    upper_limits = [ax.get_xlim()[1] for ax in drawn_figures["score_cdfs"].axes[::3]]
    assert upper_limits == pytest.approx([10, 100, 1], rel=0.05)


@pytest.mark.parametrize(
    ("scores", "label", "max_range"),
    [
        (np.linspace(-3, 3, 100), "", 7),
        (np.append(np.linspace(-3, 3, 99), 1e12), "Score (axis truncated)", 30),
        (np.logspace(-2, 3, 100), "Score (log scale)", 2000),
        (np.zeros(1), "", 3),
        (1.7e9 + np.linspace(0, 4000, 100), "", 5000),
        (np.array([0.3, 0.1 + 0.2]), "", 1),
    ],
)
def test_score_axis_scale_and_limits_adapt_to_distribution(tmp_path, scores, label, max_range):
    study = create_scores_study(tmp_path, ["a"])
    cdf = np.arange(1, scores.size + 1) / scores.size
    steps = pd.DataFrame(
        {"marker": "a", "group": "positive", "score": scores, "level": "", "cdf": cdf}
    )
    write_table(steps, tmp_path / "datasets/trial/score_cdfs.csv")
    ax = FigureLayout().add_panel(0, 2, 2)
    MarkerPlotter(load_results(tmp_path, study, "trial")).plot_cdfs(ax, [("a", "positive", {})])
    low, high = ax.get_xlim()
    assert ax.get_xlabel() == label
    tick_labels = [tick.get_text() for tick in ax.get_xticklabels()]
    assert len(set(tick_labels)) == len(tick_labels)
    assert low < np.median(scores) < high < low + max_range


def test_empty_tables_produce_annotated_panels(tmp_path, drawn_figures):
    study = create_scores_study(tmp_path, ["a"])
    for stem in ("curves", "bands", "score_cdfs"):
        path = tmp_path / f"datasets/trial/{stem}.csv"
        write_table(read_table(path).head(0), path)
    write_figures(load_results(tmp_path, study, "trial"))
    assert get_texts(drawn_figures["roc"]).count("No curve") == 4
    assert get_texts(drawn_figures["score_cdfs"]).count("No finite scores") == 2


def test_auc_range_is_plotted_only_with_repeated_splits(paper_study, drawn_figures):
    for name, expected in {"calls": True, "blood": False}.items():
        write_figures(load_results(*paper_study, name))
        assert ("Range and mean over 20 splits" in get_texts(drawn_figures["areas"])) is expected


@pytest.mark.parametrize("text", ["W" * 200, "several short words " * 9, "a_b/" * 40, "two\nlines"])
def test_wrap_text_fits_width_and_preserves_characters(text):
    wrapped = wrap_text(text, 1.0)
    assert measure_text_width(wrapped) <= 1.0
    assert "".join(wrapped.split()) == "".join(text.split())
