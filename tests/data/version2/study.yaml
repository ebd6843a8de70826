title: Simulated patients
resamples: 99
fpr: [0.2]
datasets:
  ward:
    path: ward.csv
    outcome: {column: status, positive: ill}
    subject: patient
    weight: weight
    subgroups: [sex]
    missing: [-999]
    prevalence: 0.1
    scores:
      - {column: albumin, direction: lower, label: Albumin, thresholds: [38]}
    features: [crp, albumin]
    classifiers: [LR]
    cross_validation: {folds: 3}
claims: claims.yaml
