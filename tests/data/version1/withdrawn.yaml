# Classifiers and settings that scikit-learn 1.9 had, and 1.10 withdrew or renamed.
resamples: 19
datasets:
  ward:
    path: ward.csv
    outcome: {column: status, positive: ill}
    features: [crp, albumin]
    classifiers:
      Plain: {estimator: LogisticRegression, settings: {C: inf, n_jobs: 2, l1_ratio: null}}
      Unpenalised: {estimator: sklearn.linear_model.LogisticRegression, settings: {penalty: null}}
      Shrunk: {estimator: LR, settings: {C: 0.25}}
      Named: {estimator: LR, settings: {C: 0.25, penalty: l2}}
      Ridge: {estimator: LogisticRegression, settings: {penalty: l2, C: 4}}
      Lasso: {estimator: LogisticRegression, settings: {penalty: l1, C: 0.5, solver: saga}}
      Net:
        estimator: LogisticRegression
        settings: {penalty: elasticnet, l1_ratio: 0.3, solver: saga}
      Tuned: {estimator: LogisticRegressionCV, settings: {penalty: l1, solver: saga, cv: 2}}
      Passive: PassiveAggressiveClassifier
      Squared: {estimator: PassiveAggressiveClassifier, settings: {C: 0.1, loss: squared_hinge}}
      Bagged:
        estimator: BaggingClassifier
        settings: {estimator: {estimator: LogisticRegression, settings: {penalty: l2, C: 0.1}}}
