CARGO ?= cargo
VERSIONS := kind-config/versions.toml
KUBERNETES ?= $(shell sed -n 's/^default *= *"\(.*\)".*/\1/p' $(VERSIONS))
MATRIX := reports/latest/matrix
PEERS := reports/latest/peers
# Many tests mostly wait. Those that boot a cluster take turns by themselves.
TEST_THREADS ?= 4
PAGE := src/report/html/page

SHELL_SCRIPTS := .ci/run $(wildcard .github/*.sh scripts/*.sh scripts/offline-kind/*.sh src/harness/node/*.sh) \
	$(wildcard kind-config/offline/node/usr/local/bin/*)

# Sets $$kubesem to the binary that KUBESEM names, or builds one, wherever cargo has been told to.
ifdef KUBESEM
BUILD := kubesem='$(KUBESEM)'
else
BUILD := built=$$($(CARGO) build --message-format=json-render-diagnostics) && \
	kubesem=$$(printf '%s\n' "$$built" | sed -n 's/.*"executable":"\([^"]*\)".*/\1/p')
endif
RUN := $(if $(KUBESEM),'$(KUBESEM)',$(CARGO) run --)

OFFLINE := scripts/offline-kind.sh --kubernetes $(KUBERNETES) --
OFFLINE_KIND := --cluster kind --kubernetes $(KUBERNETES) \
	--node-image 'kubesem-node:v{version}' --workload-image kubesem-workload:offline \
	--kind-config kind-config/offline/cluster.yaml
# ARGS may select only checks that need neither.
ON_OFFLINE_KIND := $(OFFLINE_KIND) $(or $(ARGS),--require node --require engine)
NEED_KIND := probes resources image

VERIFIED = $(shell awk -F '"' '/^version / { sub(/\.[0-9]+$$/, "", $$2); minor = $$2 } \
	/^verified.*true/ { print minor }' $(VERSIONS))
FLAKE_SERIES = $(addsuffix :3,$(filter-out $(KUBERNETES),$(VERIFIED))) \
	$(KUBERNETES):30 $(KUBERNETES):5:busy

.PHONY: help conformance conformance-offline matrix matrix-offline peers selftest selftest-offline \
	bench flakes releases test test-awkward test-awkward-all test-browser test-packages test-peers \
	test-proxies test-offline lint

help: ## Show this list
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-20s %s\n", $$1, $$2 }' Makefile
	@echo
	@echo "ARGS goes to kubesem, as in: make conformance ARGS='watch --slow'"
	@echo "KUBERNETES chooses the offline releases, as in: make matrix-offline KUBERNETES=1.29,1.34"
	@echo "KUBESEM names a binary to use instead of building one"

conformance: ## Boot a cluster, run the checks, and write reports/latest
	$(RUN) run $(ARGS)

conformance-offline: ## The same on kind, with images built from packages (needs root)
	@$(BUILD) && set -x && $(OFFLINE) "$$kubesem" run $(ON_OFFLINE_KIND)

matrix: ## Test each verified release and, if there are no ARGS, rewrite the pages in reports/
ifdef ARGS
	$(RUN) matrix --out $(MATRIX) $(ARGS)
else
	$(RUN) matrix --out $(MATRIX) --cluster local --slow --strict
	rm -rf reports/v*.md reports/suites
	$(RUN) report --reference $(MATRIX)/v*/results.json --out reports
endif

matrix-offline: ## A matrix on kind, with images built from packages (needs root)
	@$(BUILD) && set -x && $(OFFLINE) "$$kubesem" matrix --out $(MATRIX) $(ON_OFFLINE_KIND)

peers: ## Test other real servers, and rewrite reports/peers.md (needs Go)
	rm -rf $(PEERS)
	$(CARGO) test --test cli -- --ignored --test-threads=2 peers::full::
	cat tests/peers/introduction.md $(PEERS)/*/section.md >reports/peers.md

selftest: ## Show that every check can fail and, if there are no ARGS, rewrite reports/selftest.md
	$(RUN) selftest --cluster local $(ARGS)
ifndef ARGS
	cp reports/latest/selftest.md reports/
endif

selftest-offline: ## The same for the checks that need kind, with images built from packages (needs root)
	@$(BUILD) && set -x && $(OFFLINE) "$$kubesem" selftest $(OFFLINE_KIND) $(or $(ARGS),$(NEED_KIND))

bench: ## Measure the release build; ARGS chooses among the parts in docs/performance.md
	$(CARGO) bench --bench run --bench guest --bench reports --bench stress -- $(ARGS)

flakes: ## Repeat the default run 50 times, or as ARGS says ('1.34:5:busy'), and compare (needs jq)
	@$(BUILD) && scripts/flakes.sh "$$kubesem" reports/latest/flakes $(or $(ARGS),$(FLAKE_SERIES))

releases: ## Print the listed releases as JSON
	@awk -F '"' '/^version / { split($$2, part, "."); minor = part[1] "." part[2] } \
		/^verified / { printf "%s{\"minor\": \"%s\", \"verified\": %s}", n++ ? ", " : "[", minor, /true/ ? "true" : "false" } \
		END { print "]" }' $(VERSIONS)

test: ## Test kubesem itself, and run the checks as cargo tests
	$(CARGO) test --no-fail-fast -- --test-threads=$(TEST_THREADS)

test-packages: ## Test fetching from conda-forge and Debian (needs micromamba and apt)
	$(CARGO) test --test cli -- --ignored packages::

test-awkward: ## Run a slice of the suite on correct but awkward clusters (needs haproxy)
	$(CARGO) test --test cli -- --ignored --test-threads=$(TEST_THREADS) awkward::$(ARGS)

test-awkward-all: ## The same with all of the suite
	KUBESEM_AWKWARD='--slow --disruptive' $(MAKE) test-awkward

test-proxies: ## Test that the faults of real proxies are named (needs nginx and haproxy)
	$(CARGO) test --test cli -- --ignored --test-threads=$(TEST_THREADS) proxies::

test-peers: ## Run a slice of the suite on kine and on the newest CRD server (needs Go)
	$(MAKE) -C tests/peers test
	$(CARGO) test --test cli -- --ignored peers::quick::

test-browser: ## Test the HTML reports (needs chromium and chromedriver)
	$(CARGO) test --test reports -- --ignored browser::

test-offline: ## Test the kind provider, on kind with images built from packages (needs root)
	$(CARGO) test --test cli --no-run
	$(OFFLINE) $(CARGO) test --offline --test cli -- kind:: --ignored --test-threads=1

lint: ## Run every linter (needs shellcheck, actionlint, npx and Go)
	$(MAKE) -C tests/peers lint
	$(CARGO) fmt --check
	$(CARGO) clippy --all-targets -- -D warnings
	shellcheck -x $(SHELL_SCRIPTS)
	actionlint
	npx --yes @biomejs/biome@2.6.11 lint --error-on-warnings $(PAGE).js $(PAGE).css
	npx --yes --package typescript@7.1.2 tsc --noEmit --allowJs --checkJs --strict \
		--target es2022 --moduleDetection force --lib es2022,dom,dom.iterable $(PAGE).js
