"""Root-cause attribution, which groups each mismatch with the mismatch that causes it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from graphlib import TopologicalSorter

from rocdist.audit.claims import Claim
from rocdist.audit.printed import PrintedEstimate
from rocdist.audit.verdicts import FAILED_VERDICTS, Evaluation, Verdict

DIFFERENT_DATA = "The analysed data differ from the paper's data"
_TOTAL_COLUMNS, _CLASS_SIZE_COLUMNS = ("n_rows", "n_subjects"), ("n_positive", "n_negative")


def attribute_root_causes(
    claims: Sequence[Claim], evaluations: Mapping[str, Evaluation]
) -> dict[str, tuple[Evaluation, str]]:
    """Return the evaluation and finding title of each of `claims`, by claim id.

    `evaluations` holds the verdicts before root-cause attribution, also by claim id.

    A failed claim whose root cause is another failed claim is downgraded to "not reproduced".
    """
    claims_by_id = {claim.id: claim for claim in claims}
    size_mismatches = _find_sample_size_mismatches(claims, evaluations)
    causes: dict[str, Claim] = {}
    for claim_id in TopologicalSorter({claim.id: claim.given for claim in claims}).static_order():
        if claim_id in claims_by_id and evaluations[claim_id].verdict in FAILED_VERDICTS:
            claim = claims_by_id[claim_id]
            upstream_causes = [
                causes[dependency_id] for dependency_id in claim.given if dependency_id in causes
            ]
            causes[claim_id] = [
                *upstream_causes,
                *(size_claim for size_claim in size_mismatches if _is_in_scope(size_claim, claim)),
                claim,
            ][0]
    attributed = {claim.id: (evaluations[claim.id], claim.finding) for claim in claims}
    for claim_id, cause in causes.items():
        if cause.id != claim_id:
            title = cause.finding or (
                DIFFERENT_DATA if cause in size_mismatches else cause.about or cause.id
            )
            attributed[claim_id] = _downgrade_verdict(evaluations[claim_id], cause), title
            attributed[cause.id] = attributed[cause.id][0], title
    return attributed


def _find_sample_size_mismatches(
    claims: Sequence[Claim], evaluations: Mapping[str, Evaluation]
) -> list[Claim]:
    """Return the contradicted sample size `claims` that imply that the paper used other data.

    Counts for a whole data set are sorted first. Class sizes that sum to the computed total are
    excluded, because they imply only that the labels differ or are misprinted.
    """
    count_claims = [
        claim
        for claim in claims
        if claim.dataset_name
        and claim.column in _TOTAL_COLUMNS + _CLASS_SIZE_COLUMNS
        and not claim.unpublished_split
    ]

    def has_matching_total(claim: Claim) -> bool:
        claims_by_column = {
            c.column: c
            for c in count_claims
            if (c.table, c.row_keys) == (claim.table, claim.row_keys)
        }
        if "n_rows" in claims_by_column:
            return evaluations[claims_by_column["n_rows"].id].verdict not in FAILED_VERDICTS
        class_claims = [
            claims_by_column[column] for column in _CLASS_SIZE_COLUMNS if column in claims_by_column
        ]
        reported_sizes = [
            n.value
            for c in class_claims
            for n in PrintedEstimate.parse(str(c.printed)).parts.values()
        ]
        computed_sizes = [
            float(evaluations[c.id].computed.rstrip("%") or "nan") for c in class_claims
        ]
        return len(class_claims) == 2 and sum(reported_sizes) == sum(computed_sizes)

    mismatches = [
        claim
        for claim in count_claims
        if evaluations[claim.id].verdict == Verdict.CONTRADICTED
        and (claim.column in _TOTAL_COLUMNS or not has_matching_total(claim))
    ]
    return sorted(
        mismatches, key=lambda claim: (len(claim.row_keys), claim.column in _CLASS_SIZE_COLUMNS)
    )


def _is_in_scope(size_claim: Claim, claim: Claim) -> bool:
    """Return whether the sample size in `size_claim` covers the data set and row of `claim`.

    The sample size of a marker or subgroup applies only to claims on that marker or subgroup.
    """
    key_values = {*claim.row_keys.values()}
    return size_claim.dataset_name == claim.dataset_name and (
        not claim.row_keys or {*size_claim.row_keys.values()} <= key_values
    )


def _downgrade_verdict(evaluation: Evaluation, cause: Claim) -> Evaluation:
    reason = f'{evaluation.reason} The mismatch of "{cause.about or cause.id}" could explain that.'
    return replace(evaluation, verdict=Verdict.NOT_REPRODUCED, reason=reason)
