# The default workflow profile, which Snakemake loads from beside the Snakefile on every run.

# Resume after a killed run. The workflow uses its own file lock, which cannot become stale.
rerun-incomplete: true
nolock: true

show-failed-logs: true

# With so few jobs, the ILP scheduler's startup time exceeds its benefit.
scheduler: greedy
