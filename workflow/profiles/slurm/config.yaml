# Requires the `slurm` extra. Each rule declares its threads, memory and runtime.
executor: slurm
jobs: 50

# Most jobs take seconds, but the default delay before the first status check is 40 seconds.
slurm-init-seconds-before-status-checks: 10

# Seconds to wait for a job's output to become visible on a shared file system.
latency-wait: 60

# To set an account or a partition, copy this directory and add:
# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition
