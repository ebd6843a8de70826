- id: area
  where: Hanley and McNeil (1982)
  about: The area under the ROC curve of the five ratings
  printed: "0.893"
  table: datasets/ratings/summary.csv
  row: {marker: rating}
  column: auc
