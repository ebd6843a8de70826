"""Estimates, hypothesis tests and variability across splits for each data set."""


rule estimate:
    """Read a data set's scores, and write summary.csv and the other tables of estimates."""
    input:
        RUN.make_input_function("estimate"),
    output:
        report(RUN.get_outputs("estimate"), category="{dataset}"),
    log:
        RUN.get_log_path("estimate"),
    params:
        command=RUN.make_command_function("estimate"),
    priority: 2
    threads: resources.allocate_resampling_threads(RUN.study, lambda: 1)
    resources:
        **resources.RESAMPLING,
    shell:
        JOB_COMMAND


rule test:
    """Read a data set's scores, and write tests.csv, comparisons.csv and joint_test.csv."""
    input:
        RUN.make_input_function("test"),
    output:
        report(RUN.get_outputs("test"), category="{dataset}"),
    log:
        RUN.get_log_path("test"),
    params:
        command=RUN.make_command_function("test"),
    priority: 2
    threads: resources.allocate_resampling_threads(RUN.study, lambda: max(get_local_cores() - 1, 1))
    resources:
        **resources.RESAMPLING,
    shell:
        JOB_COMMAND


rule spread:
    """Read the scores on all splits, and write spread.csv and the per-split tables."""
    input:
        RUN.make_input_function("spread"),
    output:
        RUN.get_outputs("spread"),
    log:
        RUN.get_log_path("spread"),
    params:
        command=RUN.make_command_function("spread"),
    resources:
        **resources.RESAMPLING,
    shell:
        JOB_COMMAND
