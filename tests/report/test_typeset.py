import shutil
import subprocess

import pytest
from report.synthetic import SPECIAL_CHARACTER_NAMES, create_paper_study
from stored_results import (
    write_paper_tables,
)


def parse_markdown_row(line):
    return [cell.strip() for cell in line.strip("|").split(" | ")]


def test_table_8_matches_published_layout(paper_study):
    lines = (paper_study[0] / "tables/table8.md").read_text("utf-8").splitlines()[2:]
    assert [cell for cell in parse_markdown_row(lines[0]) if cell][:3] == [
        "FPR",
        "PHR ROC",
        "PHR rel. AUROC",
    ]
    assert parse_markdown_row(lines[2])[1:] == ["**s100β**", "**ndka**"] * 4
    assert [parse_markdown_row(line)[0] for line in lines[3:]] == ["10", "20", "30"]

    thetas = [1 / 0.55 - 1, 1 / 0.75 - 1]
    expected = [
        f"{100 * 0.2 ** (theta + power) + shift:.1f}"
        for shift in (0, 1)
        for power in (0, 1)
        for theta in thetas
    ]
    assert parse_markdown_row(lines[4])[1:] == expected
    assert " & ".join(["20", *expected]) in (paper_study[0] / "tables/table8.tex").read_text(
        "utf-8"
    )


def test_table_7_lists_classifiers_under_each_family(paper_study):
    latex = (paper_study[0] / "tables/table7.tex").read_text("utf-8")
    assert (
        r"{4}{c}{\shortstack{PHR\\ROC}} & \multicolumn{4}{c}{\shortstack{Marshall--Olkin" in latex
    )
    assert "FPR" + " & LR & SVM & MLP & RF" * 2 in latex


def test_markdown_escapes_marker_labels(tmp_path):
    write_paper_tables(tmp_path, create_paper_study(tmp_path, ["<b>a|b", "*c*"]))
    assert r"**\<b\>a\|b** | **\*c\***" in (tmp_path / "tables/table8.md").read_text("utf-8")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles_with_special_characters_in_labels(tmp_path):
    names = [*SPECIAL_CHARACTER_NAMES[:4], 'Größe "é" ≥ 5 µg Ω', "CD4⁺ 年齢 ą", r"\input{missing}"]
    write_paper_tables(tmp_path, create_paper_study(tmp_path, names))
    (tmp_path / "main.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        r"\input{tables/table7}\input{tables/table8}\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "main.tex"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert process.returncode == 0, process.stdout
    latex = (tmp_path / "tables/table8.tex").read_text("utf-8")
    assert r"=1+1 $<$b$>$\$a\_1\$ \& 5\%" in latex
    assert r"s100$\beta$/grade \{x\}" in latex
