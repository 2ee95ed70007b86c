# Build tags of the tests that need more than Go: servers, Python packages, a browser, dpkg.
TAGS = cluster,clients,browser,dist
VENV = .cache/venv

.PHONY: build demo check test test-quick test-race test-clients test-browser test-dist lint bench dist clean

build:
	CGO_ENABLED=0 go build -trimpath -o gostream ./cmd/gostream

# The ten commonest words of the README.
demo: build
	./gostream -mapper "tr -cs A-Za-z '\n' | tr A-Z a-z | grep ...." \
	  -reducer "uniq -c | sort -rn | head" -bareKeys < README.md

# For before a commit: the quick tests and the linters, side by side.
check:
	$(MAKE) --no-print-directory -j 2 -O test-quick lint

# With -short, the tests make fewer random trials and leave out those that wait for seconds.
test-quick:
	go test -short ./...

test:
	go test -timeout 20m ./...

# Left out are Hadoop's recorded cases and the docs' examples, which are tiny jobs, and keyfield, which has no goroutines.
test-race:
	CGO_ENABLED=1 go test -race -short -timeout 20m -skip 'TestConformance/hadoop|TestDocumented' $$(go list ./... | grep -v /keyfield)

# mrjob and luigi, as published, against the Hadoop launchers.
test-clients: $(VENV)/ready
	PATH="$(CURDIR)/$(VENV)/bin:$$PATH" go test -count 1 -tags clients -run Clients ./cmd/gostream

# The job report, in Chromium.
test-browser:
	go test -count 1 -tags browser ./internal/report

# go install, the archive and the .deb of the last commit, tried outside the checkout.
test-dist:
	go test -count 1 -timeout 20m -tags dist -run Dist ./cmd/gostream

bench: build
	go run ./bench $(BENCH)

# PLATFORMS may narrow it, as in PLATFORMS=linux/amd64.
dist:
	.ci/dist $(PLATFORMS)

lint: $(VENV)/ready
	@unformatted=$$(gofmt -l $$(git ls-files -co --exclude-standard '*.go')); \
	  test -z "$$unformatted" || { echo "gofmt would change:" $$unformatted; exit 1; }
	go vet -tags $(TAGS) ./...
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go vet ./...
	go tool staticcheck -tags $(TAGS) ./...
	$(VENV)/bin/ruff check --no-cache .
	git ls-files -co --exclude-standard '*.py' ':!testdata' | xargs -r -n 1 $(VENV)/bin/mypy --strict --cache-dir .cache/mypy

$(VENV)/ready: .ci/requirements.txt
	python3 -m venv --clear $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@

clean:
	rm -rf gostream dist .cache

# Real servers on loopback. KIND is yarn, yarn-ha, yarn-kerberos, slurm or s3; internal/testkit/testcluster lists more.
.PHONY: testcluster cluster test-cluster test-hadoop test-slurm-s3 test-secured bench-yarn

testcluster:
	go build -o .cache/testcluster ./internal/testkit/testcluster

cluster: testcluster
	exec .cache/testcluster serve "$(KIND)" "$(DIR)"

# The tests mostly wait, so two groups run side by side, each with servers of its own. Within a group the
# packages take turns, because tests stop nodes. All of them use the one ./gostream.
CLUSTER_PACKAGES = $(sort $(dir $(shell grep -rl --include '*_test.go' '^//go:build cluster' ./cmd ./examples ./internal ./stream)))
WITHOUT_HADOOP = ./internal/engine/slurm/ ./internal/fsys/s3/ ./cmd/gostream/
CLUSTER_TEST = env GOSTREAM_TEST_BINARY="$(CURDIR)/gostream" \
  go test -tags cluster -vet off -count 1 -p 1 -parallel 4 -timeout 30m

test-cluster:
	$(MAKE) --no-print-directory -j 2 test-hadoop test-slurm-s3

test-hadoop: build testcluster
	.cache/testcluster run s3,yarn,yarn-ha $(CLUSTER_TEST) -run '^TestCluster' $(filter-out $(WITHOUT_HADOOP),$(CLUSTER_PACKAGES))

test-slurm-s3: build testcluster
	.cache/testcluster run s3,slurm,yarn-kerberos $(CLUSTER_TEST) -run '^TestCluster' $(WITHOUT_HADOOP)

# Kerberos, wire encryption, erasure coding and viewfs. One test captures all loopback traffic, so the servers get
# a network namespace of their own. Nothing can be downloaded there, and Maven must be told whose jars to use.
SECURED_PACKAGES = $(sort $(dir $(shell grep -rl --include '*_test.go' '^func TestSecured' ./internal)))

test-secured: build testcluster
	go mod download && .cache/testcluster fetch
	MAVEN_OPTS="-Duser.home=$$HOME" unshare --net --map-root-user sh -c 'ip link set lo up && exec "$$@"' - \
	  .cache/testcluster run hdfs,yarn-kerberos,yarn-kerberos-integrity,yarn-kerberos-authentication \
	  $(CLUSTER_TEST) -run '^TestSecured' $(SECURED_PACKAGES)

bench-yarn: build testcluster
	bench/yarn/run
