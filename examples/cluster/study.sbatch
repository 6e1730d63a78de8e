#!/usr/bin/env bash
# sbatch study.sbatch STUDY.toml [OPTION...]
#
# Starts Ray on the job's nodes and runs the study there. Whenever the job is requeued, which it asks
# for itself near its time limit, the study goes on where it stopped. Submit it from a folder that the
# nodes share, with the environment that has chronofleet and Ray active.

#SBATCH --nodes=4
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=4:00:00
#SBATCH --no-kill
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@120

set -euo pipefail
out=runs/job-$SLURM_JOB_ID # A requeued job keeps its number.

own_ip() { hostname -i | cut -d ' ' -f 1; }

start_ray() {
  # Slurm may give AMD GPUs in a variable that Ray refuses. HIP numbers those from 0.
  if [[ -n ${ROCR_VISIBLE_DEVICES:-} && -e /dev/kfd ]]; then
    HIP_VISIBLE_DEVICES=$(seq -s , 0 "$(tr -cd , <<<"$ROCR_VISIBLE_DEVICES" | wc -c)")
    export HIP_VISIBLE_DEVICES CUDA_VISIBLE_DEVICES=$HIP_VISIBLE_DEVICES
  fi
  # Ray would count the machine's cores, and not those of the job.
  exec ray start --block --node-ip-address="$(own_ip)" --num-cpus="$SLURM_CPUS_ON_NODE" "$@"
}
export -f own_ip start_ray

port=$((20000 + SLURM_JOB_ID % 10000))
address=$(own_ip):$port

# Without a token, anyone who can reach these nodes can run code as you.
RAY_AUTH_TOKEN=$(od -An -N32 -tx1 /dev/urandom | tr -d ' \n')
export RAY_AUTH_MODE=token RAY_AUTH_TOKEN RAY_USAGE_STATS_ENABLED=0

# A head whose home folder lacks this file asks cloud metadata addresses where it is.
scratch=$(mktemp -d /tmp/ray-XXXXXX)
echo '{}' >"$scratch/ray_bootstrap_config.yaml"
CHRONOFLEET_HOME=$HOME HOME=$scratch start_ray --head --include-dashboard=false \
  --port="$port" --temp-dir="$scratch" >"$scratch/log" 2>&1 &
head=$!
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$scratch"' EXIT
until [[ -s $scratch/ray_current_cluster ]]; do
  kill -0 "$head" || { cat "$scratch/log" && exit 1; }
  sleep 1
done

# A step for each, since nodes may differ in size, and one may die. Slurm ends them with the job.
for node in $(scontrol show hostnames "$SLURM_JOB_NODELIST"); do
  [[ $node != "$SLURMD_NODENAME" ]] || continue
  {
    srun --nodes=1 --ntasks=1 --nodelist="$node" --whole --cpu-bind=none \
      bash -c 'start_ray --address="$0"' "$address" >/dev/null ||
      echo "Ray has stopped on $node. The study goes on without that node." >&2
  } &
done

chronofleet run "$@" --ray "$address" --out "$out" --resume &
driver=$!
stop() { kill "$driver" 2>/dev/null || true; wait "$driver"; }
trap 'stop || scontrol requeue "$SLURM_JOB_ID"; exit' USR1
trap 'stop; exit' TERM # At pre-emption. Slurm then requeues the job, if it is set up to.
wait "$driver"
