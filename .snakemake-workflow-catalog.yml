usage:
  mandatory-flags:
    desc: >-
      Install rocdist in the environment that runs Snakemake, as environment.yml does.
      Without `--config study=FILE` the workflow replicates the paper.
  software-stack-deployment:
    conda: false
    apptainer: false
    apptainer+conda: false
  report: true
