package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"strings"
	"syscall"
)

// slurmConf takes the folder, the user, and the ports of the controller and of the two nodes.
// With auth/none any local user may run jobs as this one, so the cluster is for a private machine.
const slurmConf = `ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=%[3]d
SlurmUser=%[2]s
SlurmdUser=%[2]s
AuthType=auth/none
CredType=cred/none
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
DefMemPerCPU=256
SlurmdParameters=config_overrides
ReturnToService=1
KillWait=10
StateSaveLocation=%[1]s/state
SlurmctldPidFile=%[1]s/slurmctld.pid
SlurmdSpoolDir=%[1]s/%%n
SlurmdPidFile=%[1]s/%%n.pid
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=%[4]d CPUs=4 RealMemory=4096
NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 Port=%[5]d CPUs=4 RealMemory=4096
PartitionName=main Nodes=n1,n2 Default=YES State=UP
`

// startSlurm starts a controller and the nodes n1 and n2, from Debian's slurm-wlm.
func startSlurm(ctx context.Context, s *site) (map[string]string, error) {
	me, err := user.Current()
	if err != nil {
		return nil, err
	}
	ports, err := s.freePorts(3)
	if err != nil {
		return nil, err
	}
	conf := s.path("slurm.conf")
	err = os.WriteFile(conf, fmt.Appendf(nil, slurmConf, s.dir, me.Username, ports[0], ports[1], ports[2]), 0o644)
	for _, folder := range []string{"state", "n1", "n2"} {
		err = errors.Join(err, os.RemoveAll(s.path(folder)), os.Mkdir(s.path(folder), 0o755))
	}
	if err != nil {
		return nil, err
	}
	slurm := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(name, args...)
		cmd.Env = append(os.Environ(), "SLURM_CONF="+conf)
		return cmd
	}
	if err := s.spawn("slurmctld", slurm(daemon("slurmctld"), "-D"), syscall.SIGTERM); err != nil {
		return nil, fmt.Errorf("%w (install slurm-wlm)", err)
	}
	for _, node := range []string{"n1", "n2"} {
		if err := s.spawn(node, slurm(daemon("slurmd"), "-D", "-N", node), syscall.SIGTERM); err != nil {
			return nil, err
		}
	}
	err = s.await(ctx, func() error {
		states, err := slurm("sinfo", "--noheader", "--Node", "--format=%T").CombinedOutput()
		if err != nil || string(states) != "idle\nidle\n" {
			return fmt.Errorf("sinfo says %q", strings.TrimSpace(string(states)))
		}
		return nil
	})
	// Jobs would outlive the daemons.
	s.stops = append(s.stops, func() { slurm("scancel", "--partition=main").Run() })
	return map[string]string{"SLURM_CONF": conf}, err
}

// daemon returns the path of a server, which Debian keeps off most users' PATH.
func daemon(name string) string {
	if path, err := exec.LookPath(name); err == nil {
		return path
	}
	return "/usr/sbin/" + name
}
