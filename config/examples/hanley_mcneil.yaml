# yaml-language-server: $schema=../schema.json
# An audit of Hanley and McNeil (1982), Radiology 143:29-36.
# The data file has one row for each rated image, expanded from the paper's counts.
title: Audit of Hanley and McNeil (1982)
datasets:
  ratings:
    units: images
    path: hanley_mcneil.csv
    outcome: {column: status, positive: abnormal}
    scores: [rating]
claims: hanley_mcneil_claims.yaml
