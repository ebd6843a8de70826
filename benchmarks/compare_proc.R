# pROC's results on each sample in a CSV file, for compare_proc.py.
suppressMessages(library(pROC))
paths <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(paths[1])

fit_curve <- function(y, score) roc(y, score, levels = c(0, 1), direction = "<", quiet = TRUE)
catch_as_na <- function(value) tryCatch(value, error = function(error) NA)

compute_results <- function(sample) {
  a <- fit_curve(sample$y, sample$a)
  first <- sample$group == 1
  paired <- roc.test(a, fit_curve(sample$y, sample$b), method = "delong", paired = TRUE)
  unpaired <- roc.test(fit_curve(sample$y[first], sample$a[first]), fit_curve(sample$y[!first], sample$b[!first]),
                       method = "delong", paired = FALSE)
  compute_partial_auc <- function(...) as.numeric(auc(a, partial.auc = c(0.95, 0.7), ...))
  find_best_cutoffs <- function(...) {
    cutoffs <- coords(a, "best", ret = c("threshold", "sensitivity", "specificity"), ...)
    c(cutoffs$sensitivity, cutoffs$specificity)
  }
  kernel <- catch_as_na(smooth(a, method = "density"))
  values <- list(
    area = as.numeric(auc(a)),
    variance = var(a, method = "delong"),
    interval = ci.auc(a, method = "delong")[c(1, 3)],
    partial_area = compute_partial_auc(),
    standardized = compute_partial_auc(partial.auc.correct = TRUE),
    tpr = coords(a, c(0.903, 0.507), input = "specificity", ret = "sensitivity")$sensitivity,
    paired = c(paired$statistic, paired$p.value, paired$conf.int),
    unpaired = c(unpaired$statistic, unpaired$parameter, unpaired$p.value),
    binormal = catch_as_na(coef(smooth(a, method = "binormal")$model)),
    bandwidth = bw.nrd0(sample$a),
    kernel_area = catch_as_na(as.numeric(kernel$auc)),
    youden = find_best_cutoffs(best.method = "youden"),
    top_left = find_best_cutoffs(best.method = "closest.topleft"),
    weighted_youden = find_best_cutoffs(best.method = "youden", best.weights = c(2, 0.2))
  )
  data.frame(sample = sample$sample[1], quantity = rep(names(values), lengths(values)),
             value = sprintf("%.17g", as.numeric(unlist(values))))
}

values <- suppressWarnings(lapply(split(rows, rows$sample), compute_results))
write.csv(do.call(rbind, values), paths[2], row.names = FALSE)
cat(format(packageVersion("pROC")))
