# yaml-language-server: $schema=../schema.json
# Several visits per patient, cross-validated. The 150 patients are simulated: none is real.
title: Progression of kidney disease (simulated data)

datasets:
  visits:
    label: Simulated clinic
    path: visits.csv
    outcome: {column: progressed, positive: yes}
    subject: patient
    subgroups: [sex]
    scores:
      - {column: creatinine, label: Creatinine}
    features: [age, creatinine, albumin]
    cross_validation: {folds: 5, repeats: 2}
    classifiers:
      Clinical: {estimator: LR, features: [age, creatinine]}
      With albumin: {estimator: LR}
      Forest: {estimator: RF, settings: {n_estimators: 200}}
