# The profile for Snakemake 7: snakemake --profile tools/workflow/slurm ...
# Later versions read config.v8+.yaml instead.
#
# sbatch --wait returns the job's own exit status, so a job that Slurm kills for
# time or memory fails in Snakemake too, without an accounting database. Set
# SBATCH_PARTITION and SBATCH_ACCOUNT in the environment if your site needs them.
cluster-sync: >-
  sbatch --wait --job-name=gpukit-{rule} --cpus-per-task={threads}
  --mem={resources.mem_mb} --time={resources.runtime}
  $([ {resources.gpu} = 0 ] || echo --gpus={resources.gpu})
  --output=.snakemake/log/slurm-%j.out
jobs: 100
latency-wait: 60
keep-going: true
rerun-incomplete: true
default-resources:
  - mem_mb=4000
  - runtime=60
  - gpu=0
set-resources:
  - learn:mem_mb=8000
  - gather:mem_mb=8000
  - pool:mem_mb=64000
  - pool:runtime=1440
