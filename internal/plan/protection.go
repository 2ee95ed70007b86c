package plan

import (
	"slices"
	"strings"
)

// protections lists the properties that ask for encryption, another identity or isolation, and that have
// no effect. Unlike the others that have none, they draw a warning even from a cluster's site files.
var protections = []struct{ name, instead string }{
	{"mapreduce.job.encrypted-intermediate-data", "spills and staged map output are not encrypted, so keep them on an encrypted disk or in an encryption zone"},
	{"mapreduce.shuffle.ssl.enabled", "map output travels through the job's file system, and is as well protected as other data there"},
	{"mapreduce.job.acl-view-job", "the cluster's and the queue's own rules decide who may see the job"},
	{"mapreduce.job.acl-modify-job", "the cluster's and the queue's own rules decide who may kill the job"},
	{"mapreduce.job.reservation.id", "the job runs in its queue, outside the reservation"},
	{"hadoop.security.credential.provider.path", "keys and passwords are not read from credential stores"},
}

// containerRuntime starts the variables by which a YARN container asks to run inside Docker or runC.
const containerRuntime = "YARN_CONTAINER_RUNTIME_"

func isProtection(name string) bool {
	return slices.ContainsFunc(protections, func(p struct{ name, instead string }) bool { return p.name == name })
}

// warnOfProtections names each setting that asks for a protection which the job will not have.
func (b *builder) warnOfProtections() {
	for _, p := range protections {
		if value := b.word(p.name, "false"); !strings.EqualFold(value, "false") {
			b.warn("%s has no effect: %s", b.label(p.name), p.instead)
		}
	}
	for _, name := range b.conf.Names() {
		isEnvironment := strings.HasSuffix(name, ".env") || strings.Contains(name, ".env.")
		setting := name + "=" + b.values[name]
		if start := strings.Index(setting, containerRuntime); isEnvironment && start >= 0 {
			variable, _, _ := strings.Cut(setting[start:], "=")
			b.warn("%s in %s has no effect: the commands run directly on the machine, in no Docker or runC container", variable, b.label(name))
		}
	}
}
