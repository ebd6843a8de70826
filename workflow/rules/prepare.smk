"""Download, parsing and validation of the input files."""

# These jobs have top priority and use every core, so invalid input in any data set stops the run
# before a long job starts. If all jobs depended on `check`, editing one data set would rerun all.
VALIDATION_PRIORITY = 100
request_all_cores = lambda wildcards: get_local_cores()


rule download:
    """Read a source file from its URL or the bundled copy, and write the verified file."""
    input:
        RUN.make_input_function("download"),
    output:
        RUN.get_outputs("download"),
    log:
        RUN.get_log_path("download"),
    localrule: True
    params:
        command=RUN.make_command_function("download"),
    priority: VALIDATION_PRIORITY
    threads: request_all_cores
    shell:
        JOB_COMMAND


rule prepare:
    """Read a data set's source files, and write its validated rows to prepared.parquet."""
    input:
        RUN.make_input_function("prepare"),
    output:
        RUN.get_outputs("prepare"),
    log:
        RUN.get_log_path("prepare"),
    params:
        command=RUN.make_command_function("prepare"),
    priority: VALIDATION_PRIORITY
    threads: request_all_cores
    resources:
        **resources.allocate_reading_resources(RUN.study),
    shell:
        JOB_COMMAND


rule check:
    """Read the claims file once all data are prepared, and write a validation flag file."""
    input:
        RUN.make_input_function("check"),
    output:
        RUN.get_outputs("check"),
    log:
        RUN.get_log_path("check"),
    localrule: True
    params:
        command=RUN.make_command_function("check"),
    priority: VALIDATION_PRIORITY
    threads: request_all_cores
    shell:
        JOB_COMMAND
