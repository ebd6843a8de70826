"""Definitions shared by the rules. Their inputs and outputs are defined in rocdist.runner.plan."""

from rocdist.runner import resources

JOB_COMMAND = "{params.command} 2> {log:q}"
# The local core count, or 1 on a cluster. The executor is known only after the rules are parsed.
get_local_cores = lambda: (workflow.local_exec and workflow.resource_settings.cores) or 1


wildcard_constraints:
    dataset=RUN.dataset_pattern,
    source="data|test",
    first=r"\d+",
    last=r"\d+",
