# yaml-language-server: $schema=../schema.json
# The patients of pbc_survival.yaml, from R's survival package (Therneau; LGPL 2 or later). `stage`
# is the histological stage from a liver biopsy, from 1 to 4.
title: The stage of primary biliary cholangitis
datasets:
  pbc:
    path: pbc.csv
    outcome: {column: stage, classes: [1, 2, 3, 4]}
    scores:
      - {column: bili, label: Bilirubin}
      - {column: albumin, direction: lower, label: Albumin}
    features: [age, bili, albumin, platelet, hepato, copper]
    classifiers: [LR]
    cross_validation: {folds: 7}
