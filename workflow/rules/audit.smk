"""Audit of published claims against the computed results."""


rule audit:
    """Read the claims file, the result tables and the scores, and write audit/claims.csv."""
    input:
        RUN.make_input_function("audit"),
    output:
        report(RUN.get_outputs("audit"), category="Audit"),
    log:
        RUN.get_log_path("audit"),
    params:
        command=RUN.make_command_function("audit"),
    resources:
        **resources.LIGHTWEIGHT,
    shell:
        JOB_COMMAND
