# yaml-language-server: $schema=../schema.json
# An audit of DeLong, DeLong and Clarke-Pearson (1988), Biometrics 44:837-845.
# The data are a third party's copy, credited in delong.LICENSE.
title: Audit of DeLong, DeLong and Clarke-Pearson (1988)
datasets:
  ovarian:
    label: Ovarian cancer
    path: delong.csv
    # The outcome coding is undocumented. The paper's 12 successes can only be the 12 rows coded 0.
    # These have the lower scores, although the text associates success with higher scores, so the
    # audit verifies the magnitude of each AUC but not the direction of the score.
    outcome: {column: outcome, positive: 0}
    scores:
      - {column: total_score, label: K-G score (reversed), direction: lower}
      - {column: albumin, label: Albumin, direction: lower}
      - {column: total_protein, label: Total protein, direction: lower}
claims: delong_claims.yaml
