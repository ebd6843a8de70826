# Robin et al. (2011), BMC Bioinformatics 12:77. The source is a text extraction without figures.
# `where` names a heading under "Results and Discussion". The paper gives rates in percent, and
# sometimes omits the % sign. Its partial AUCs are for specificities from 90% to 100%.

- id: patients
  where: Second paragraph
  about: Patients in the case study
  explanation: The paper analyses 141 patients. The data that its package ships have 113.
  printed: "141"
  table: datasets/asah/counts.csv
  column: n_rows

- id: wfns-partial-area
  where: AUC and pAUC
  about: Partial area of WFNS
  printed: "3.1%"
  table: &points datasets/asah/operating_points.csv
  row: &wfns {marker: wfns, method: empirical, fpr: 0.1}
  column: partial_auc
- id: s100b-partial-area
  where: AUC and pAUC
  about: Partial area of S100β
  printed: "3.0%"
  table: *points
  row: {marker: s100b, method: empirical, fpr: 0.1}
  column: partial_auc
- id: wfns-standardized
  where: AUC and pAUC
  about: Standardized partial area of WFNS
  printed: "63.7%"
  table: *points
  row: *wfns
  column: partial_auc_standardized
- id: wfns-standardized-again
  where: AUC and pAUC
  about: The same, as the next sentence gives it
  printed: "63.9%"
  table: *points
  row: *wfns
  column: partial_auc_standardized

- id: wfns-partial-area-interval
  where: CI
  about: Interval for the partial area of WFNS
  printed: "1.6-5.0%"
  method: bootstrap
  resamples: 10000
  table: *points
  row: *wfns
  column: partial_auc
- id: wfns-threshold
  where: CI
  about: Best threshold of WFNS in that range, which holds only one
  printed: "4.5"
  table: &accuracy datasets/asah/accuracy.csv
  row: {marker: wfns, rule: fpr}
  column: threshold
- id: wfns-specificity-interval
  where: CI
  about: Interval for the specificity at that threshold
  printed: "89.0-98.9%"
  method: bootstrap
  table: *accuracy
  row: &threshold {marker: wfns, rule: given}
  column: specificity
- id: wfns-sensitivity-interval
  where: CI
  about: Interval for the sensitivity at that threshold
  printed: "26.0-54.0%"
  method: bootstrap
  table: *accuracy
  row: *threshold
  column: sensitivity
- id: wfns-sensitivity-at-90-interval
  where: CI
  about: Interval for the sensitivity of WFNS at a specificity of 90%
  printed: "32.8-68.8%"
  method: bootstrap
  table: *points
  row: *wfns
  column: tpr

- id: partial-areas-test
  where: Statistical comparison
  about: Test of the two partial areas
  printed: "p = 0.8"
  method: bootstrap
  table: datasets/asah/comparisons.csv
  row: {quantity: partial_auc, marker: wfns, versus: s100b}
  column: p_value
- id: venkatraman-test
  where: Statistical comparison
  about: Venkatraman's test of the two curves
  printed: "p = 0.004"
  table: datasets/asah/tests.csv
  row: {test: venkatraman, marker: wfns, versus: s100b}
  column: p_value
- id: high-sensitivity-test
  where: Statistical comparison
  about: Test of the partial areas for sensitivities from 90% to 100%
  printed: "p = 0.005"
  not_checkable: No table has partial areas over a range of sensitivities.

- id: density-smoothing-test
  where: Smoothing
  about: Test of the kernel curve's area against the empirical one
  printed: "p = 6*10-7"
  not_checkable: No table compares a smoothed curve with the empirical one.
