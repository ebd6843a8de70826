# DeLong, DeLong and Clarke-Pearson (1988), Biometrics 44:837-845. The source is a text extraction
# that ends within section 3, before the covariance matrix and the tests, so those have no claims.

- id: patients
  where: Section 3, second paragraph
  about: Patients in the example
  printed: "49"
  table: &counts datasets/ovarian/counts.csv
  column: n_rows
- id: successes
  where: Section 3, second paragraph
  about: Surgical successes
  printed: "12"
  table: *counts
  column: n_positive
- id: failures
  where: Section 3, second paragraph
  about: Surgical failures
  printed: "37"
  table: *counts
  column: n_negative
- id: kendall
  where: Section 3, second paragraph
  about: Kendall's tau-b between albumin and total protein
  printed: ".65"
  not_checkable: No table has a correlation.

- id: area-k-g
  where: Section 3, on Figure 1
  about: Area of the Krebs-Goplerud score
  printed: ".69"
  table: &summary datasets/ovarian/summary.csv
  row: {marker: total_score}
  column: auc
- id: area-albumin
  where: Section 3, on Figure 1
  about: Area of albumin
  printed: ".72"
  table: *summary
  row: {marker: albumin}
  column: auc
- id: area-total-protein
  where: Section 3, on Figure 1
  about: Area of total protein
  printed: ".65"
  table: *summary
  row: {marker: total_protein}
  column: auc
