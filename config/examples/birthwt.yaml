# yaml-language-server: $schema=../schema.json
# 189 births at Baystate Medical Center in 1986, from Hosmer and Lemeshow's Applied Logistic
# Regression. The table is `birthwt` of R's MASS package (Venables and Ripley; GPL 2 or 3).
title: Low birth weight
datasets:
  birthwt:
    path: birthwt.csv
    units: births
    outcome: {column: low, positive: 1}
    subgroups: [smoke]
    scores:
      - {column: lwt, direction: lower, label: Mother's weight}
      - {column: age, direction: lower, label: Mother's age}
      - {column: ui, label: Uterine irritability}
