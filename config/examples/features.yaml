# yaml-language-server: $schema=../schema.json
# Classifiers trained on numeric and categorical features, and one existing score for comparison.
# The 600 hospital stays are simulated: none is real.
title: Predicting readmission (simulated data)

datasets:
  features:
    label: Simulated stays
    units: stays
    path: features.csv
    outcome: {column: readmitted, positive: yes}
    scores:
      - {column: earlier_admissions, label: Earlier admissions}
    features: [age, days_in_hospital, earlier_admissions, sodium, ward, lives_alone]
    classifiers:
      LR:
      RF: {settings: {n_estimators: 200}}
      Boosting: {estimator: GradientBoostingClassifier, settings: {max_depth: 2}}
    splits: 10
