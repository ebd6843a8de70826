# The intervals, bands, cut-offs and tests of config/examples/markers.yaml with pROC, for commands.py.
# Usage: Rscript study.R markers.csv
suppressMessages(library(pROC))
options(pROCProgress = list(name = "none"))
patients <- read.csv(commandArgs(trailingOnly = TRUE)[1])
is_case <- patients$status == "sepsis"
scores <- list(patients$crp, patients$procalcitonin, -patients$albumin)
curves <- lapply(scores, function(score) roc(is_case, score, direction = "<", quiet = TRUE))

pdf("curves.pdf")
for (curve in curves) {
  print(ci.auc(curve))
  print(wilcox.test(curve$cases, curve$controls))
  for (fpr in c(0.1, 0.2, 0.3)) print(ci.auc(auc(curve, partial.auc = c(1, 1 - fpr)), boot.n = 1999))
  print(ci.coords(curve, "best", boot.n = 1999, best.policy = "random"))
  plot(curve)
  plot(ci.se(curve, specificities = seq(0, 1, 0.01), boot.n = 1999), type = "shape")
}
for (pair in combn(curves, 2, simplify = FALSE)) {
  print(roc.test(pair[[1]], pair[[2]], method = "delong"))
  print(roc.test(pair[[1]], pair[[2]], method = "venkatraman", boot.n = 1999))
}
