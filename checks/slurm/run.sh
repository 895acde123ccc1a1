#!/usr/bin/env bash
# Tests the launcher against a real one-node Slurm, with the simulator as the back end. It needs root, and
# installs Debian's packages if they are missing. The daemons get namespaces of their own, with no network
# but loopback, and end with the script.
#   checks/slurm/run.sh BUILD_FOLDER [PATTERN]
set -euo pipefail
cd "$(dirname "$0")/../.."
export PATH=$PATH:/usr/sbin

isolate=(unshare --net --uts --pid --fork --kill-child --mount-proc)
if [ "$1" != --inside ]; then
    if [ "$(id -u)" != 0 ] || ! "${isolate[@]}" true; then
        echo "skipped: the Slurm tests need root, and the right to make namespaces"
        exit
    fi
    if ! hash slurmctld slurmd srun munged ip jq pgrep script 2>/dev/null; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
            slurmctld slurmd slurm-client munge iproute2 jq procps bsdutils
    fi
    cluster=$(mktemp -d)
    trap 'rm -rf "$cluster"' EXIT
    "${isolate[@]}" checks/slurm/run.sh --inside "$cluster" "$@"
    exit
fi
cluster=$2 build=$3 pattern=${4:-}

write_configuration() {
    cat <<CONFIGURATION
ClusterName=cudalab
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthType=auth/munge
AuthInfo=socket=$cluster/munge.socket
SlurmUser=root
StateSaveLocation=$cluster/state
SlurmdSpoolDir=$cluster/spool
SlurmctldPidFile=$cluster/slurmctld.pid
SlurmdPidFile=$cluster/slurmd.pid
SlurmctldLogFile=$cluster/slurmctld.log
SlurmdLogFile=$cluster/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/linear
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
NodeName=localhost NodeAddr=127.0.0.1 CPUs=1
PartitionName=class Nodes=localhost Default=YES PriorityTier=1
PartitionName=urgent Nodes=localhost PriorityTier=2
CONFIGURATION
}

start_cluster() {
    hostname localhost
    ip link set lo up
    ip address add 127.0.0.2/8 dev lo # with 127.0.0.1 alone, getaddrinfo finds that there is no IPv4
    chmod 755 "$cluster"
    mkdir "$cluster/state" "$cluster/spool"
    write_configuration >"$SLURM_CONF"
    mungekey --create --keyfile="$cluster/munge.key"
    munged --socket="$cluster/munge.socket" --key-file="$cluster/munge.key" --pid-file="$cluster/munge.pid" \
        --log-file="$cluster/munge.log" --seed-file="$cluster/munge.seed"
    slurmctld -c
    slurmd -N localhost
    until [ "$(sinfo --noheader --partition=class --format=%t 2>/dev/null)" = idle ]; do
        ((SECONDS < 60)) || { tail "$cluster"/*.log; echo "Slurm did not start"; exit 1; }
        sleep 0.2
    done
}

unset "${!SLURM_@}"
export SLURM_CONF=$cluster/slurm.conf TEST_LAUNCHER='"srun", "--ntasks=1", "--job-name=cudalab"'
start_cluster
srun --version
TEST_FILES='checks/cli/launcher_test.sh checks/slurm/scheduling.sh' \
    checks/cli/run.sh "$build" 1 "\(test_launched_\|scheduling.sh:\).*$pattern"
