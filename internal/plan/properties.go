package plan

// These tables and docs/compatibility.md are kept in step by a test. A * stands for the rest of a name,
// and {map,reduce} for both words.

// obeyed lists the properties that have an effect, in this package or another.
const obeyed = `
aggregate.max.num.unique.values
avro.mapred.ignore.inputs.without.extension
dfs.blocksize
dfs.client.block.write.replace-datanode-on-failure.*
dfs.client.use.datanode.hostname
dfs.data.transfer.protection
dfs.encrypt.data.transfer
dfs.encryption.key.provider.uri
dfs.ha.namenodes.*
dfs.namenode.kerberos.principal
dfs.namenode.kerberos.principal.pattern
dfs.namenode.rpc-address.*
dfs.nameservices
dfs.replication
fs.defaultFS
fs.local.block.size
fs.permissions.umask-mode
fs.s3a.access.key
fs.s3a.acl.default
fs.s3a.assumed.role.*
fs.s3a.aws.credentials.provider
fs.s3a.block.size
fs.s3a.bucket.*
fs.s3a.connection.ssl.enabled
fs.s3a.encryption.algorithm
fs.s3a.encryption.context
fs.s3a.encryption.key
fs.s3a.endpoint
fs.s3a.endpoint.region
fs.s3a.multipart.size
fs.s3a.path.style.access
fs.s3a.requester.pays.enabled
fs.s3a.retry.limit
fs.s3a.retry.throttle.limit
fs.s3a.secret.key
fs.s3a.server-side-encryption-algorithm
fs.s3a.server-side-encryption.key
fs.s3a.session.token
fs.trash.interval
fs.viewfs.mounttable.*
hadoop.rpc.protection
hadoop.security.auth_to_local
hadoop.security.authentication
hadoop.security.key.provider.path
hadoop.security.token.service.use_ip
hadoop.shell.safely.delete.limit.num.files
hadoop.tmp.dir
hadoop.token.files
io.compression.codecs
io.seqfile.compress.blocksize
ipc.client.fallback-to-simple-auth-allowed
lzo.text.input.format.ignore.nonlzo
mapred.child.env
mapred.combiner.class
mapred.input.format.class
mapred.mapper.class
mapred.output.format.class
mapred.outputformat.numOfTrailingLegs
mapred.partitioner.class
mapred.reducer.class
mapred.textoutputformat.ignoreseparator
mapreduce.am.max-attempts
mapreduce.client.submit.file.replication
mapreduce.cluster.local.dir
mapreduce.fieldsel.data.field.separator
mapreduce.fieldsel.{map,reduce}.output.key.value.fields.spec
mapreduce.fileoutputcommitter.marksuccessfuljobs
mapreduce.framework.name
mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs
mapreduce.input.fileinputformat.input.dir.recursive
mapreduce.input.fileinputformat.inputdir
mapreduce.input.fileinputformat.split.maxsize
mapreduce.input.fileinputformat.split.minsize
mapreduce.input.keyvaluelinerecordreader.key.value.separator
mapreduce.input.lineinputformat.linespermap
mapreduce.input.linerecordreader.line.maxlength
mapreduce.job.am.node-label-expression
mapreduce.job.cache.archives
mapreduce.job.cache.files
mapreduce.job.counters.counter.name.max
mapreduce.job.counters.group.name.max
mapreduce.job.counters.max
mapreduce.job.credentials.binary
mapreduce.job.hdfs-servers
mapreduce.job.hdfs-servers.token-renewal.exclude
mapreduce.job.maps
mapreduce.job.name
mapreduce.job.node-label-expression
mapreduce.job.output.group.comparator.class
mapreduce.job.output.key.class
mapreduce.job.output.key.comparator.class
mapreduce.job.output.value.class
mapreduce.job.priority
mapreduce.job.queuename
mapreduce.job.reduces
mapreduce.job.running.{map,reduce}.limit
mapreduce.job.tags
mapreduce.jobtracker.address
mapreduce.local.{map,reduce}.tasks.maximum
mapreduce.map.output.compress
mapreduce.map.output.compress.codec
mapreduce.map.output.key.field.separator
mapreduce.map.skip.maxrecords
mapreduce.mapper.regex
mapreduce.mapper.regexmapper..group
mapreduce.output.fileoutputformat.compress
mapreduce.output.fileoutputformat.compress.codec
mapreduce.output.fileoutputformat.compress.type
mapreduce.output.fileoutputformat.outputdir
mapreduce.output.lazyoutputformat.outputformat
mapreduce.output.seqbinaryoutputformat.key.class
mapreduce.output.seqbinaryoutputformat.value.class
mapreduce.output.textoutputformat.separator
mapreduce.partition.keycomparator.options
mapreduce.partition.keypartitioner.options
mapreduce.task.timeout
mapreduce.totalorderpartitioner.path
mapreduce.{map,reduce}.cpu.vcores
mapreduce.{map,reduce}.debug.script
mapreduce.{map,reduce}.env
mapreduce.{map,reduce}.env.*
mapreduce.{map,reduce}.failures.maxpercent
mapreduce.{map,reduce}.maxattempts
mapreduce.{map,reduce}.memory.mb
mapreduce.{map,reduce}.node-label-expression
mapreduce.{map,reduce}.resource.*
mapreduce.{map,reduce}.speculative
num.key.fields.for.partition
parquet.read.schema
parquet.read.schema.file
stream.combine.streamprocessor
stream.jobconf.truncate.limit
stream.map.input.ignoreKey
stream.non.zero.exit.is.failure
stream.num.{map,reduce}.output.key.fields
stream.recordreader.begin
stream.recordreader.class
stream.recordreader.end
stream.recordreader.slowmatch
stream.stderr.reporter.prefix
stream.{map,reduce}.input
stream.{map,reduce}.input.field.separator
stream.{map,reduce}.output
stream.{map,reduce}.output.field.separator
stream.{map,reduce}.streamprocessor
textinputformat.record.delimiter
tmparchives
tmpfiles
yarn.app.mapreduce.am.job.client.port-range
yarn.app.mapreduce.am.resource.*
yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms
yarn.app.mapreduce.am.staging-dir
yarn.resourcemanager.address
yarn.resourcemanager.application-tag-based-placement.force-lowercase
yarn.resourcemanager.connect.*
yarn.resourcemanager.ha.*
yarn.resourcemanager.hostname
yarn.resourcemanager.principal
yarn.resourcemanager.principal.pattern
yarn.resourcemanager.scheduler.address
`

// own lists gostream's properties. docs/reference.md describes each.
const own = `
gostream.archive.max.mb
gostream.barekeys
gostream.cache.depends
gostream.cache.dir
gostream.cluster.binary
gostream.cluster.bind.all
gostream.cluster.heartbeat.timeout.ms
gostream.cmdenv.*
gostream.fs.hdfs.root
gostream.fs.hdfs.standin
gostream.input.zstd.window.mb
gostream.kerberos.keytab
gostream.kerberos.principal
gostream.local.isolate
gostream.memory.mb
gostream.output.bykey
gostream.output.lazy
gostream.output.overwrite
gostream.output.sync
gostream.proxy.user
gostream.record.max.mb
gostream.skip.bad.records
gostream.slurm.account
gostream.slurm.args
gostream.slurm.clusters
gostream.slurm.cpus
gostream.slurm.dir
gostream.slurm.memory.mb
gostream.slurm.nodes
gostream.slurm.partition
gostream.slurm.time
gostream.shuffle.replication
gostream.staging.dir
gostream.values.shuffle
gostream.yarn.worker.keep.ms
`

// ineffective lists the properties that a user would expect to matter, with what to say of each.
var ineffective = []struct{ name, advice string }{
	// Hadoop's own.
	{"mapreduce.job.inputformat.class", "use -inputformat"},
	{"mapreduce.job.outputformat.class", "use -outputformat"},
	{"mapreduce.job.partitioner.class", "use -partitioner"},
	{"mapreduce.job.map.class", "use -mapper"},
	{"mapreduce.job.combine.class", "use -combiner"},
	{"mapreduce.job.reduce.class", "use -reducer"},
	{"mapreduce.output.basename", "a streaming job's files are always called part-NNNNN"},
	{"mapreduce.job.end-notification.url", "nothing is notified"},
	{"mapreduce.reduce.skip.maxgroups", "only a mapper's bad records are skipped"},
	{"mapreduce.aggregate.max.num.unique.values", "streaming jobs go by aggregate.max.num.unique.values"},
	{"stream.addenvironment", "use -cmdenv"},

	// Those of vendors' builds of Hadoop.
	{"mapred.job.map.capacity", vendor + "; use mapreduce.job.running.map.limit"},
	{"mapred.job.reduce.capacity", vendor + "; use mapreduce.job.running.reduce.limit"},
	{"mapred.job.max.map.running", vendor + "; use mapreduce.job.running.map.limit"},
	{"mapred.job.max.reduce.running", vendor + "; use mapreduce.job.running.reduce.limit"},
	{"mapred.{map,reduce}.capacity.per.tasktracker", vendor},
	{"mapred.{map,reduce}.over.capacity.allowed", vendor},
	{"mapred.job.groups", vendor + "; use mapreduce.job.queuename"},
	{"mapred.ignore.badcompress", vendor + "; a damaged file fails its task, so see mapreduce.map.failures.maxpercent"},
	{"stream.memory.limit", vendor + "; use mapreduce.map.memory.mb and mapreduce.reduce.memory.mb"},
	{"hadoop.job.ugi", vendor + "; set HADOOP_USER_NAME"},
	{"abaci.*", vendor},
	{"dce.*", vendor},
}

const vendor = "it belongs to a vendor's build of Hadoop"

// refused lists the properties whose Java classes would change the result, so that a job cannot do without them.
const refused = `
mapreduce.input.pathFilter.class
stream.io.identifier.resolver.class
`
