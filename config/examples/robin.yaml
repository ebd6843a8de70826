# yaml-language-server: $schema=../schema.json
# An audit of Robin et al. (2011), BMC Bioinformatics 12:77, doi:10.1186/1471-2105-12-77.
# The paper analyses 141 patients, but the data in its R package have 113.
title: Audit of Robin et al. (2011)
fpr: [0.1]
tests: [delong, venkatraman]
datasets:
  asah:
    label: aSAH
    # sha256 matches the copy in workflow/resources/, which is used without a download.
    url: https://cran.r-project.org/src/contrib/Archive/pROC/pROC_1.18.0.tar.gz
    member: pROC/data/aSAH.RData
    sha256: 245b3fa7d237660842051507e4e0ae9d12da29aeb80ae68e6cbcd45d9442d6d7
    outcome: {column: outcome, positive: Poor}
    scores:
      - {column: wfns, label: WFNS, thresholds: [5]} # Equivalent to the paper's 4.5
      - {column: s100b, label: S100β}
claims: robin_claims.yaml
