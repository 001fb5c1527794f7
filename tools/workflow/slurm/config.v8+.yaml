# The profile for Snakemake 8 and later, which read this file instead of
# config.yaml. It needs: pip install snakemake-executor-plugin-slurm
#
# Add slurm_partition and slurm_account to default-resources if your site needs them.
executor: slurm
# The default, sacct, waits for ever on a cluster that keeps no accounts.
slurm-status-command: squeue
jobs: 100
latency-wait: 60
keep-going: true
rerun-incomplete: true
default-resources:
  mem_mb: 4000
  runtime: 60
set-resources:
  learn:
    mem_mb: 8000
  gather:
    mem_mb: 8000
  pool:
    mem_mb: 64000
    runtime: 1440
