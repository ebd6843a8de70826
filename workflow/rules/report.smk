"""Figures of each data set, and the HTML report."""


rule draw:
    """Read a data set's tables, and write its figures as PNG and PDF files."""
    input:
        RUN.make_input_function("draw"),
    output:
        report(RUN.get_outputs("draw"), category="{dataset}"),
    log:
        RUN.get_log_path("draw"),
    params:
        command=RUN.make_command_function("draw"),
    priority: 1
    threads: lambda wildcards: min(get_local_cores(), resources.MAX_DRAWING_THREADS)
    resources:
        **resources.LIGHTWEIGHT,
    shell:
        JOB_COMMAND


rule page:
    """Read all tables, figures and verdicts, and write report.html and the terminal summary."""
    input:
        RUN.make_input_function("page"),
    output:
        report(RUN.get_outputs("page"), category="Report"),
    log:
        RUN.get_log_path("page"),
    params:
        command=RUN.make_command_function("page"),
    resources:
        **resources.LIGHTWEIGHT,
    shell:
        JOB_COMMAND
