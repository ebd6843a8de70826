"""Replication of the papers' examples, tables and figures."""


rule paper_examples:
    """Compute the papers' theoretical examples, and write their tables. Requires no data."""
    input:
        RUN.make_input_function("paper_examples"),
    output:
        report(RUN.get_outputs("paper_examples"), category="Paper"),
    log:
        RUN.get_log_path("paper_examples"),
    params:
        command=RUN.make_command_function("paper_examples"),
    priority: 1
    resources:
        **resources.RESAMPLING,
    shell:
        JOB_COMMAND


rule paper_applications:
    """Read the scores and estimates of the paper's data sets, and write the application tables."""
    input:
        RUN.make_input_function("paper_applications"),
    output:
        report(RUN.get_outputs("paper_applications"), category="Paper"),
    log:
        RUN.get_log_path("paper_applications"),
    params:
        command=RUN.make_command_function("paper_applications"),
    priority: 1
    resources:
        **resources.RESAMPLING,
    shell:
        JOB_COMMAND


rule paper_statements:
    """Check the papers' statements numerically, and write the result tables. Requires no data."""
    input:
        RUN.make_input_function("paper_statements"),
    output:
        report(RUN.get_outputs("paper_statements"), category="Paper"),
    log:
        RUN.get_log_path("paper_statements"),
    params:
        command=RUN.make_command_function("paper_statements"),
    priority: 1
    resources:
        **resources.RESAMPLING,
    shell:
        JOB_COMMAND


rule draw_paper:
    """Read the replication's tables, and write its figures and the typeset Tables 7 and 8."""
    input:
        RUN.make_input_function("draw_paper"),
    output:
        report(RUN.get_outputs("draw_paper"), category="Paper"),
    log:
        RUN.get_log_path("draw_paper"),
    params:
        command=RUN.make_command_function("draw_paper"),
    priority: 1
    resources:
        **resources.LIGHTWEIGHT,
    shell:
        JOB_COMMAND
