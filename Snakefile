"""ROC analysis of the study in config/config.yaml, or of the one given by --config study=FILE."""

from rocdist.runner.rules import WorkflowRun

RUN = WorkflowRun(workflow, config)


report: "workflow/report.rst"


rule all:
    """Request every output of the study, including report.html. Writes no file itself."""
    input:
        RUN.targets,


include: "workflow/rules/common.smk"
include: "workflow/rules/prepare.smk"
include: "workflow/rules/score.smk"
include: "workflow/rules/analyse.smk"
include: "workflow/rules/paper.smk"
include: "workflow/rules/audit.smk"
include: "workflow/rules/report.smk"


onstart:
    RUN.start_run()
