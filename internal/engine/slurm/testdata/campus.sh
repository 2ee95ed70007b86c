#!/bin/sh
# campus.sh DIR: a Slurm cluster with the awkward settings of real ones, for campus_test.go.
#
# It must run as root in new network, mount, host name and process namespaces, and is then the login machine.
# The nodes n1 and n2 get namespaces of their own, so nothing listens on the real machine's interfaces.
# It prints "ready" when jobs can run.
set -eu
dir=$1
export SLURM_CONF="$dir/slurm.conf" PATH="$PATH:/usr/sbin"

# become NAME ADDRESS makes the current namespaces a machine, whose interface is called lan.
become() {
  hostname "$1"
  ip link set lo up
  ip address add "$2/24" dev lan
  ip link set lan up
  # As Debian's installer does, give the machine's own name a loopback address.
  printf '127.0.0.1 localhost\n192.0.2.1 login\n192.0.2.11 n1\n192.0.2.12 n2\n' |
    sed "/^192.* n[12]$/s/.* $1$/127.0.1.1 $1/" >"$dir/hosts.$1"
  mount --bind "$dir/hosts.$1" /etc/hosts
  # This stands in for NFS. Each machine remembers missing names for a minute, and an open file keeps its folder from being removed.
  bindfs -o negative_timeout=60,entry_timeout=0,attr_timeout=0 "$dir/server" "$dir/home"
}

if [ $# = 2 ]; then # Be the node n$2.
  ip link add lan type veth peer name "to-n$2" netns 1
  nsenter --target 1 --net ip link set "to-n$2" master lan up
  umount "$dir/home"
  become "n$2" "192.0.2.1$2"
  exec slurmd -D -N "n$2" 2>"$dir/n$2.log"
fi

mkdir "$dir/state" "$dir/n1" "$dir/n2" "$dir/home"
mkdir -m 777 "$dir/server"
cat >"$SLURM_CONF" <<END
ClusterName=campus
SlurmctldHost=login
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
StateSaveLocation=$dir/state
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdSpoolDir=$dir/%n
SlurmdPidFile=$dir/%n.pid
JobCompType=jobcomp/filetxt
JobCompLoc=$dir/completed
PrivateData=nodes
MinJobAge=2
DefMemPerCPU=256
MaxMemPerCPU=1024
GresTypes=gpu
NodeName=n[1-2] CPUs=16 RealMemory=16384 Gres=gpu:fake:2
PartitionName=main Nodes=n[1-2] Default=YES Hidden=YES State=UP
END
printf 'Name=gpu Type=fake File=%s\n' /dev/zero /dev/full >"$dir/gres.conf"

ip link add lan type bridge
become login 192.0.2.1
slurmctld -D 2>"$dir/slurmctld.log" &
for node in 1 2; do
  unshare --net --mount --uts sh "$0" "$dir" $node &
done
tries=0
until [ "$(sinfo --all --noheader --format='%D %T' 2>/dev/null)" = '2 idle' ]; do
  [ $((tries += 1)) -lt 600 ]
  sleep 0.2
done
echo ready
cat >/dev/null # When this process ends, so do all others in its namespace.
