# yaml-language-server: $schema=schema.json
# The study of Capaldo, Arevalillo and Navarro (2025). docs/config.md describes every key.
# To run your own data, replace the entries under `datasets`, and choose a `title`.
title: Distorted distributions and ROC curves
seed: 1
fpr: [0.1, 0.2, 0.3]

datasets:
  asah:
    label: aSAH
    # sha256 is that of `member`, so the copy in workflow/resources/ is used without a download.
    url: https://cran.r-project.org/src/contrib/Archive/pROC/pROC_1.18.0.tar.gz
    member: pROC/data/aSAH.RData
    sha256: 245b3fa7d237660842051507e4e0ae9d12da29aeb80ae68e6cbcd45d9442d6d7
    outcome: {column: outcome, positive: Poor}
    scores:
      - {column: s100b, label: s100β}
      - ndka

  churn:
    label: Churn
    units: customers
    url: https://cran.r-project.org/src/contrib/Archive/modeldata/modeldata_1.1.0.tar.gz
    member: modeldata/data/mlc_churn.RData
    sha256: 6275455eaaf132ee9674d7633878234add2072b63e50cb27bf9f5b0f43b46256
    rows: 1-3333 # Larose's data, which the paper uses; the file has 5,000 rows
    outcome: {column: churn, positive: yes}
    features: # Table 6
      - number_vmail_messages
      - total_day_minutes
      - total_day_calls
      - total_eve_minutes
      - total_eve_calls
      - total_night_minutes
      - total_night_calls
      - total_intl_minutes
      - total_intl_calls
      - number_customer_service_calls
    test_fraction: 1/3
    splits: 50
    # The paper uses R and reports no hyperparameters, so these follow the usual R defaults.
    classifiers:
      LR:
        estimator: LogisticRegression
        scale: true
        settings: {alpha: 0, solver: newton-cholesky}
      SVM:
        estimator: CalibratedClassifierCV
        scale: true
        settings:
          estimator: {estimator: SVC, settings: {C: 1, gamma: auto}}
          method: sigmoid
          cv: 5
          ensemble: false
      MLP:
        estimator: MLPClassifier
        scale: true
        settings:
          hidden_layer_sizes: [5]
          activation: logistic
          solver: lbfgs
          alpha: 0
          max_iter: 100
      RF:
        estimator: RandomForestClassifier
        scale: false
        settings: {n_estimators: 500, max_features: 3}

# The replication and its audit. Both are skipped once the data sets or markers above are replaced.
paper:
  classifiers: churn
  biomarkers: asah
  contrast: [LR, RF]

claims: claims.yaml
