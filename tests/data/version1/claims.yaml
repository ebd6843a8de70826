- {id: cases, printed: "12", table: datasets/ward/counts.csv, column: n_positive}
- {id: area, printed: "0.99", table: datasets/ward/summary.csv, row: {marker: albumin}, column: auc}
- id: model
  printed: "0.8"
  table: datasets/ward/summary.csv
  row: {marker: LR}
  column: auc
  unpublished_split: true
- {id: time, printed: "48", not_checkable: The data have no times.}
