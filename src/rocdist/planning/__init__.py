"""Power and sample size, for the default hypothesis tests and confidence intervals."""
