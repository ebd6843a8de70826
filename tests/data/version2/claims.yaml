- {id: cases, printed: "16", table: datasets/ward/counts.csv, column: n_positive}
- id: auc
  printed: "0.99"
  table: datasets/ward/summary.csv
  row: {marker: albumin}
  column: auc
  method: delong
- {id: rates, reported: {cases: "10", controls: "20", sensitivity: "0.75"}}
