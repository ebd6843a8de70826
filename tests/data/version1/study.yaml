title: Simulated patients
resamples: 99
fpr: [0.2]
datasets:
  ward:
    path: ward.csv
    outcome: {column: status, positive: ill}
    scores:
      - {column: albumin, direction: lower, label: Albumin}
    features: [crp, albumin]
    classifiers: [LR]
    splits: 2
    cutoff: {cost: 2}
claims: claims.yaml
