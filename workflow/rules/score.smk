"""Classifier training and scoring of the test rows, on the main split and on repeated splits."""


rule score:
    """Read prepared data, and write the main split's or out-of-fold scores (scores.csv)."""
    input:
        RUN.make_input_function("score"),
    output:
        RUN.get_outputs("score"),
    log:
        RUN.get_log_path("score"),
    params:
        command=RUN.make_command_function("score"),
    priority: 2
    threads: resources.allocate_training_threads(RUN.study)
    resources:
        **resources.TRAINING,
    shell:
        JOB_COMMAND


rule score_splits:
    """Read prepared data, and write the classifiers' scores on up to five repeated splits."""
    input:
        RUN.make_input_function("score_splits"),
    output:
        RUN.get_outputs("score_splits"),
    log:
        RUN.get_log_path("score_splits"),
    params:
        command=RUN.make_command_function("score_splits"),
    resources:
        **resources.TRAINING,
    shell:
        JOB_COMMAND
