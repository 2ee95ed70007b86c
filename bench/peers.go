package main

// Each command is for bash, runs in the bench's folder and leaves its result in out/part-*.

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
)

const (
	gostream     = "gostream"
	alone        = "alone"
	sortPipeline = "sort"
	duckDB       = "duckdb"
	clickHouse   = "clickhouse"
	hadoop       = "hadoop"
)

func label(peer string) string {
	return map[string]string{gostream: "gostream", alone: "mapper and reducer alone", sortPipeline: "sort pipeline",
		duckDB: "DuckDB", clickHouse: "ClickHouse", hadoop: "Hadoop, local mode"}[peer]
}

// installed returns the peers that were asked for, are among those given and can run.
func (b *bench) installed(ctx context.Context, among ...string) (peers []string) {
	probes := map[string]string{alone: "true", sortPipeline: "sort --parallel=1 /dev/null",
		duckDB: `"$DUCKDB" -version`, clickHouse: `"$PEER_PYTHON" -c "import chdb"`, hadoop: `"$HADOOP_STREAMING" -help`}
	for _, peer := range among {
		if !slices.Contains(b.peers, peer) {
			continue
		}
		if _, err := b.time(ctx, probes[peer]); err != nil {
			fmt.Fprintf(b.out, "\nLeft out, as it does not run here: %s.\n", label(peer))
			fmt.Fprintln(b.log, err)
			continue
		}
		peers = append(peers, peer)
	}
	return peers
}

func (b *bench) racer(ctx context.Context, j job, peer string) (racer, error) {
	r := racer{name: peer, mayFail: peer == duckDB || peer == clickHouse || peer == hadoop, onceIfSlow: peer != gostream}
	switch peer {
	case gostream:
		r.command = b.gostream(j, "")
	case alone:
		sorted := j.input + "." + j.name + ".sorted"
		r.command = fmt.Sprintf("%s | cat >/dev/null && cat %s | %s", j.mapped(), sorted, j.reduced())
		return r, b.makeOnce(ctx, sorted, j.mapped()+" | "+j.sort()+" >partial")
	case sortPipeline:
		r.command = j.mapped() + " | " + j.sort() + " | " + j.reduced()
	case duckDB:
		r.command = j.mapped() + " | " + j.duckDB() + " | " + j.reduced()
	case clickHouse:
		r.command = j.mapped() + " | " + j.clickHouse() + " | " + j.reduced()
	case hadoop:
		cores := runtime.NumCPU()
		r.command = fmt.Sprintf(`"$HADOOP_STREAMING" -D hadoop.tmp.dir="$PWD/tmp" -D mapreduce.local.map.tasks.maximum=%d `+
			"-D mapreduce.task.io.sort.mb=%d -D mapreduce.task.io.sort.factor=100 -D mapreduce.input.fileinputformat.split.minsize=%d %s",
			cores, max(min(j.memoryMB/cores, 600), 1), j.bytes/int64(cores)+1<<20, j.streamingOptions())
	}
	return r, nil
}

// gostream does not sync its output, because no peer does. Options can say otherwise.
func (b *bench) gostream(j job, options string) string {
	return fmt.Sprintf(`"$GOSTREAM" -D gostream.memory.mb=%d -D gostream.output.sync=false -D mapreduce.cluster.local.dir="$PWD/tmp" %s %s %s`,
		j.memoryMB, options, b.extra, j.streamingOptions())
}

func (j job) properties() []string {
	properties := []string{fmt.Sprint("mapreduce.job.reduces=", j.reducers)}
	if j.packSpills {
		properties = append(properties, "mapreduce.map.output.compress=true")
	}
	if j.secondarySort {
		properties = append(properties, "stream.num.map.output.key.fields=2", "mapreduce.partition.keycomparator.options=-k1,1 -k2,2nr",
			"mapreduce.job.output.key.comparator.class=org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator")
	}
	return properties
}

func (j job) streamingOptions() string {
	return fmt.Sprintf("-D '%s' -input %s -output out -mapper '%s' -reducer '%s'", strings.Join(j.properties(), "' -D '"), j.input, j.mapper, j.reducer)
}

func (j job) mapped() string {
	if j.gzip {
		return "gzip -dc " + j.input + " | " + j.mapper
	}
	return j.mapper + " <" + j.input
}

func (j job) reduced() string { return "{ mkdir out; " + j.reducer + " >out/part-00000; }" }

// sort compares whole lines where it can, which is its fastest way.
func (j job) sort() string {
	command := fmt.Sprintf("sort -S %dM --parallel=%d -T tmp", j.memoryMB, runtime.NumCPU())
	if j.secondarySort {
		command += ` -t $'\t' -k1,1 -k2,2nr`
	}
	return command
}

// clickHouse is the engine in the Python package chdb. It is not held to the budget, and the table shows its peak.
// Where the input is larger than the budget, it is told to spill once its sort holds half of that.
func (j job) clickHouse() string {
	columns, order := "a String, b String", "a"
	if j.secondarySort {
		columns, order = "a String, b Int64, c String", "a, b desc"
	}
	settings := ""
	if int64(j.memoryMB)<<20 < j.bytes {
		settings = fmt.Sprintf(" settings max_bytes_before_external_sort=%d, max_bytes_ratio_before_external_sort=0", j.memoryMB<<19)
	}
	return fmt.Sprintf(`TMPDIR="$PWD/tmp" "$PEER_PYTHON" -c 'import sys, chdb; chdb.query(sys.argv[1])' `+
		`"select * from file('/dev/stdin', TSVRaw, '%s') order by %s%s into outfile '/dev/stdout' append format TSVRaw"`, columns, order, settings)
}

func (j job) duckDB() string {
	order := "column0"
	if j.secondarySort {
		order += ", column1::bigint desc"
	}
	return fmt.Sprintf(`"$DUCKDB" -c "set memory_limit='%dMiB'; set temp_directory='tmp/duckdb'; `+
		`copy (from read_csv('/dev/stdin', delim='\t', header=false, quote='', escape='', all_varchar=true) order by %s) `+
		`to '/dev/stdout' (delim '\t', header false, quote '', escape '')"`, j.memoryMB, order)
}
