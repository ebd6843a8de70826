# pROC's reportable results for each sample in a CSV file, for audit_fairness.py.
# Each number comes with the standard error of its estimate, which scales the injected error.
suppressMessages(library(pROC))
paths <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(paths[1])
RESAMPLES <- as.integer(paths[3])

fit_curve <- function(y, score) roc(y, score, levels = c(0, 1), direction = "<", quiet = TRUE)

compute_results <- function(sample) {
  set.seed(sample$sample[1])
  a <- fit_curve(sample$y, sample$a)
  b <- fit_curve(sample$y, sample$b)
  first <- sample$group == 1
  run_bootstrap <- function(f, ...) f(..., boot.n = RESAMPLES, progress = "none")
  compute_partial_auc <- function(curve) auc(curve, partial.auc = c(1, 0.8))
  get_limits <- function(interval) as.numeric(interval)[c(1, 3)]
  compute_standard_error <- function(interval) diff(get_limits(interval)) / (2 * qnorm(0.975))

  auc_error <- sqrt(var(a, method = "delong"))
  partial_auc_interval <- run_bootstrap(ci.auc, compute_partial_auc(a))
  rate_interval <- run_bootstrap(ci.se, a, specificities = 0.8)
  cutoffs <- coords(a, "best", ret = c("threshold", "sensitivity", "specificity"))
  cutoff <- cutoffs[which.max(is.finite(cutoffs$threshold)), ]
  cut_intervals <- run_bootstrap(ci.thresholds, a, thresholds = cutoff$threshold)
  best_interval <- run_bootstrap(ci.coords, a, "best", ret = "threshold", best.policy = "random")$threshold
  delong <- roc.test(a, b, method = "delong")
  delong_error <- diff(delong$conf.int) / (2 * qnorm(0.975))
  groups <- roc.test(fit_curve(sample$y[first], sample$a[first]), fit_curve(sample$y[!first], sample$a[!first]),
                     method = "delong", paired = FALSE)
  compute_p_value <- function(...) tryCatch(run_bootstrap(roc.test, ...)$p.value, error = function(error) NA)
  values <- list(
    area = c(auc(a), auc_error),
    delong_interval = c(get_limits(ci.auc(a, method = "delong")), auc_error),
    bootstrap_interval = c(get_limits(run_bootstrap(ci.auc, a, method = "bootstrap")), auc_error),
    partial_area = c(compute_partial_auc(a), compute_standard_error(partial_auc_interval)),
    partial_interval = c(get_limits(partial_auc_interval), compute_standard_error(partial_auc_interval)),
    rate = c(coords(a, 0.8, input = "specificity")$sensitivity, compute_standard_error(rate_interval)),
    rate_interval = c(get_limits(rate_interval), compute_standard_error(rate_interval)),
    cutoff = c(cutoff$threshold, compute_standard_error(best_interval)),
    cutoff_interval = c(get_limits(best_interval), compute_standard_error(best_interval)),
    sensitivity = c(cutoff$sensitivity, compute_standard_error(cut_intervals$sensitivity)),
    sensitivity_interval = c(get_limits(cut_intervals$sensitivity), compute_standard_error(cut_intervals$sensitivity)),
    difference_interval = c(delong$conf.int, delong_error),
    delong_test = c(delong$p.value, 1),
    unpaired_test = c(groups$p.value, 1),
    bootstrap_test = c(compute_p_value(a, b, method = "bootstrap"), 1),
    partial_test = c(compute_p_value(compute_partial_auc(a), compute_partial_auc(b), method = "bootstrap"), 1),
    venkatraman_test = c(compute_p_value(a, b, method = "venkatraman"), 1)
  )
  data.frame(sample = sample$sample[1], quantity = rep(names(values), lengths(values)),
             value = sprintf("%.17g", as.numeric(unlist(values))))
}

values <- suppressWarnings(lapply(split(rows, rows$sample), compute_results))
write.csv(do.call(rbind, values), paths[2], row.names = FALSE)
cat(format(packageVersion("pROC")))
