# demo, build, install, test and generate need only Go. The other targets first fetch the pinned
# programs that they need into $(TOOLS), with .ci/install.

PREFIX ?= /usr/local
TOOLS ?= $(CURDIR)/.tools
export TOOLS
export CGO_ENABLED = 0
# Property tests are repeatable. RAPID_SEED=0 draws a new seed for each run.
export RAPID_SEED ?= 1

MODULES = . testscripts/interop/gosdk
TAGS = interop,conformance
WITH_TOOLS = PATH="$(CURDIR)/bin:$(TOOLS)/bin:$$PATH"
SHARE = $(DESTDIR)$(PREFIX)/share

.PHONY: build demo install uninstall test race fuzz lint interop conformance bench figures generate dist clean

build:
	go build -trimpath -ldflags '-s -w' -o bin/ .

demo: build
	@PATH="$(CURDIR)/bin:$$PATH" sh examples/demo.sh

install: build
	install -d "$(DESTDIR)$(PREFIX)/bin" "$(SHARE)/man/man1" "$(SHARE)/bash-completion/completions" \
		"$(SHARE)/zsh/site-functions" "$(SHARE)/fish/vendor_completions.d"
	install -m 755 bin/mcpbus "$(DESTDIR)$(PREFIX)/bin"
	install -m 644 docs/man/*.1 "$(SHARE)/man/man1"
	install -m 644 completions/mcpbus.bash "$(SHARE)/bash-completion/completions/mcpbus"
	install -m 644 completions/_mcpbus "$(SHARE)/zsh/site-functions"
	install -m 644 completions/mcpbus.fish "$(SHARE)/fish/vendor_completions.d"

uninstall:
	rm -f "$(DESTDIR)$(PREFIX)/bin/mcpbus" "$(SHARE)/man/man1/mcpbus.1" "$(SHARE)"/man/man1/mcpbus-*.1 \
		"$(SHARE)/bash-completion/completions/mcpbus" "$(SHARE)/zsh/site-functions/_mcpbus" \
		"$(SHARE)/fish/vendor_completions.d/mcpbus.fish"

test:
	go test ./...

# The race detector needs a C compiler, and by default makes every process sleep a second before it exits.
race:
	CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 go test -race -timeout 30m -skip TestSamples ./...

# One target after another, FUZZTIME each. An input that fails is kept in the package's testdata/fuzz.
FUZZTIME ?= 1m
fuzz:
	@set -e; for file in $$(grep -rl --include='*_test.go' '^func Fuzz' internal); do \
		for target in $$(grep -o '^func Fuzz[A-Za-z0-9]*' $$file | cut -c6- | grep -E '$(or $(ONLY),.)'); do \
			echo "$$target"; \
			go test ./$$(dirname $$file) -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 50x; \
		done; \
	done

lint:
	@.ci/install lint
	@set -e; for module in $(MODULES); do \
		echo "lint $$module"; \
		go -C $$module vet -tags $(TAGS) ./...; \
		(cd $$module && $(WITH_TOOLS) golangci-lint run --config "$(CURDIR)/.golangci.yml" ./...); \
		go -C $$module mod tidy -diff; \
	done

# ONLY is a regular expression for the names of the scripts or cases to run.
interop:
	@.ci/install servers popular lint gopls
	go test -tags interop -count=1 -timeout 20m ./testscripts -run 'TestInterop/$(ONLY)'

conformance: build
	@.ci/install servers
	$(WITH_TOOLS) go test -tags conformance -count=1 -timeout 20m ./testscripts/conformance/...

bench: build
	$(WITH_TOOLS) go run ./bench -only '$(ONLY)' $(BENCHFLAGS)

figures: build
	@.ci/install servers
	$(WITH_TOOLS) go run ./bench -publish $(BENCHFLAGS)

generate:
	go run ./internal/gendocs

# A commit with a version tag gives that release; any other gives a snapshot. Nothing is published.
dist:
	@.ci/install dist
	$(WITH_TOOLS) goreleaser release --clean --skip=publish $$(git describe --exact-match --tags >/dev/null 2>&1 || echo --snapshot)

clean:
	rm -rf bin dist
