# SPDX-License-Identifier: MIT

PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g
CLANG ?= clang
JAVAC ?= javac
PKG_CONFIG ?= pkg-config
# Debian's own Python, which is the one that sees Debian's pytest.
PYTHON ?= /usr/bin/python3
# Debian keeps bpftool in /usr/sbin, which is not on an ordinary user's PATH.
BPFTOOL ?= $(shell PATH="$$PATH:/usr/sbin" command -v bpftool || echo bpftool)

LIBRARIES := libbpf libdw libelf jansson zlib ncursesw libzstd libevent_core libevent_extra
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla -Wstrict-prototypes \
	-Wmissing-prototypes -Wno-missing-field-initializers $(if $(WERROR),-Werror)
# HotSpot's float arithmetic is only matched bit for bit without fused multiply-add.
C_OPTIONS := -std=gnu11 -D_GNU_SOURCE -ffp-contract=off -I. -isystem $(BUILD) $(WARNINGS)
HARDENING := -fstack-protector-strong -D_FORTIFY_SOURCE=2
BPF_OPTIONS := -target bpf -O2 -g -I. -Wall -Wextra -Wno-unused-parameter -Werror
# Loading the libraries at every start would double the time of `stat`. LINKING=shared does that.
LINKING ?= archives
LIBS_shared = $(shell $(PKG_CONFIG) --libs $(LIBRARIES))
LIBS_static = -static $(shell $(PKG_CONFIG) --static --libs $(LIBRARIES))
LIBS_archives = -Wl,-Bstatic $(filter-out -ldl -lm -lpthread, \
	$(shell $(PKG_CONFIG) --static --libs $(LIBRARIES))) -Wl,-Bdynamic
# Always from archives: the shared libarchive loads libxml2 and ICU, for formats that are not read.
LIBS_UNPACKING := -Wl,--push-state,-Bstatic -larchive -lnettle -llzma -lbz2 -Wl,--pop-state
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -Wl,-z,relro,-z,now,--as-needed -o $@ $^ $(LIBS_UNPACKING) \
	$(LIBS_$(LINKING)) -lsupc++ -lm -pthread

SOURCES := $(wildcard model/*.c model/*/*.c user/*/*.c user/*/*/*.c)
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
UNIT_SOURCES := $(wildcard tests/unit/*.c)
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
UNIT_HELPERS := $(filter-out $(UNIT_TESTS:=.o),$(UNIT_SOURCES:%.c=$(BUILD)/%.o))
TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/tools/*.c))
JAVA_SOURCES := $(wildcard tests/java/*.java demo/*.java)
ALL_C := $(shell find $(wildcard bpf model user tests vmlinux) -name '*.[ch]')
SHELL_SCRIPTS := .ci/run demo/run $(wildcard scripts/*) tests/kernels/init

Q := $(if $(V),,@)
say = $(if $(V),,@printf '  %-6s %s\n' $(1) $(2))

.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-print-directory
.PHONY: all help install uninstall clean demo test test-unit test-live test-sanitize bench accuracy stress lint \
	format cross objects java tidy fuzz run-fuzzers pictures static deb test-kernels

all: $(BUILD)/jgctop ## build build/jgctop

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1|\2/p' Makefile | \
		awk -F'|' '{ printf "  %-15s %s\n", $$1, $$2 }'

$(BUILD)/%.bpf.o: bpf/%.bpf.c $(wildcard bpf/*.h vmlinux/*.h) user/hotspot/gc_layout.h user/hotspot/stack_copy.h
	$(call say,BPF,$@)
	$(Q)mkdir -p $(@D)
	$(Q)$(CLANG) $(BPF_OPTIONS) -c $< -o $@.full
	$(Q)$(BPFTOOL) gen object $@ $@.full

$(BUILD)/%.skel.h: $(BUILD)/%.bpf.o
	$(call say,SKEL,$@)
	$(Q)$(BPFTOOL) gen skeleton $< name $*_bpf > $@

SKELETONS := $(patsubst bpf/%.bpf.c,$(BUILD)/%.skel.h,$(wildcard bpf/*.bpf.c))
$(filter $(BUILD)/user/probe/%,$(OBJECTS)): $(SKELETONS)
$(BUILD)/user/output/html/html.o: $(wildcard web/* third_party/*/*)

$(BUILD)/%.o: %.c
	$(call say,CC,$@)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(C_OPTIONS) $(HARDENING) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/libjgctop.a: $(filter-out %/main.o,$(OBJECTS))
	$(Q)rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/jgctop: $(BUILD)/user/cmd/main.o $(BUILD)/libjgctop.a
	$(call say,LINK,$@)
	$(Q)$(LINK)

$(UNIT_TESTS): %: %.o $(UNIT_HELPERS) $(BUILD)/libjgctop.a
	$(call say,LINK,$@)
	$(Q)$(LINK) -lcmocka

$(TOOLS): %: %.o $(BUILD)/libjgctop.a
	$(call say,LINK,$@)
	$(Q)$(LINK)

$(BUILD)/java/.built: $(JAVA_SOURCES)
	$(call say,JAVAC,$(@D))
	$(Q)mkdir -p $(@D)
	$(Q)$(JAVAC) --release 8 -encoding UTF-8 -Xlint:all,-options -Werror -d $(@D) $^ && touch $@

java: $(BUILD)/java/.built
objects: $(OBJECTS)

$(BUILD)/jgctop.1 $(BUILD)/jgctop.bash: $(BUILD)/jgctop
	$(Q)$< help $(if $(filter %.1,$@),man,bash) > $@

ROOT = $(DESTDIR)$(PREFIX)
INSTALLED = bin/jgctop share/man/man1/jgctop.1 share/bash-completion/completions/jgctop \
	lib/systemd/system/jgctop.service

install: all $(BUILD)/jgctop.1 $(BUILD)/jgctop.bash ## copy it all under PREFIX, inside DESTDIR
	install -D -m 755 $(BUILD)/jgctop $(ROOT)/bin/jgctop
	install -D -m 644 $(BUILD)/jgctop.1 $(ROOT)/share/man/man1/jgctop.1
	install -D -m 644 $(BUILD)/jgctop.bash $(ROOT)/share/bash-completion/completions/jgctop
	sed 's|/usr/bin/jgctop|$(PREFIX)/bin/jgctop|' deploy/jgctop.service > $(BUILD)/jgctop.service
	install -D -m 644 $(BUILD)/jgctop.service $(ROOT)/lib/systemd/system/jgctop.service

uninstall:
	rm -f $(addprefix $(ROOT)/,$(INSTALLED))

# The linker warns of each function that could load a library; main() rules that out.
static: ## build build/static/jgctop, which needs no library at all
	$(Q)$(MAKE) $(JOBS) BUILD=$(BUILD)/static LINKING=static CPPFLAGS=-DSTATIC all

deb: ## build build/jgctop_*.deb; `scripts/install-packages deb` installs what that needs
	$(Q)rm -rf $(BUILD)/deb $(BUILD)/jgctop_*.deb && mkdir -p $(BUILD)/deb/source
	$(Q)cp -r Makefile README.md CHANGELOG.md bpf debian deploy docs model third_party user vmlinux web \
		$(BUILD)/deb/source
	$(Q)cd $(BUILD)/deb/source && env -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage -b -us -uc
	$(Q)mv $(BUILD)/deb/jgctop_*.deb $(BUILD)

clean: ## remove what was built
	rm -rf $(BUILD)

JOBS := -j$(shell nproc)

demo: ## as root: install what is missing, build, and watch a JVM run into a promotion failure
	$(Q)scripts/install-packages demo
	$(Q)$(MAKE) $(JOBS) all java
	$(Q)demo/run

test: ## as root: install what is missing, build, and run the unit and live tests
	$(Q)scripts/install-packages test
	$(Q)$(MAKE) $(JOBS) all java test-unit
	$(Q)$(MAKE) test-live

test-unit: $(UNIT_TESTS) ## the tests that need neither root nor a JVM
	$(Q)status=0; for test in $^; do $$test || status=1; done; exit $$status

test-live: all java $(TOOLS) ## the tests on real JVMs; PYTEST='-k g1' picks some
	$(Q)$(PYTHON) -m pytest tests/live $(PYTEST)

test-kernels: static java ## as root: boot Debian's 6.1 and 6.12 under qemu, and watch a JVM there
	$(Q)scripts/install-packages kernels
	$(Q)$(PYTHON) -m pytest tests/kernels $(PYTEST)

SANITIZE := -O1 -g -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all

test-sanitize: ## the unit tests under ASan and UBSan
	$(Q)$(MAKE) $(JOBS) BUILD=$(BUILD)/sanitize CC=$(CLANG) CFLAGS='$(SANITIZE)' HARDENING= test-unit

FUZZ_SECONDS ?= 60
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/fuzz_*.c))

$(FUZZERS): %: %.o $(BUILD)/tests/unit/plain_workspace.o $(BUILD)/libjgctop.a
	$(call say,LINK,$@)
	$(Q)$(LINK) -fsanitize=fuzzer

fuzz: ## libFuzzer under ASan and UBSan, on each reader for FUZZ_SECONDS
	$(Q)$(MAKE) $(JOBS) BUILD=$(BUILD)/fuzz CC=$(CLANG) HARDENING= \
		CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' run-fuzzers

# Each keeps what it has learned in a folder beside it.
run-fuzzers: $(FUZZERS)
	$(Q)for fuzzer in $^; do mkdir -p $$fuzzer.corpus && $$fuzzer -max_total_time=$(FUZZ_SECONDS) \
		-timeout=10 -artifact_prefix=$$fuzzer- $$fuzzer.corpus || exit 1; done

bench: all java $(TOOLS) ## as root: measure beside the tools that jgctop replaces; BENCH=watch picks one
	$(Q)$(PYTHON) tests/bench/run.py bench $(BENCH)

accuracy: ## as root: score the model; ACCURACY=forecast picks a part, LOGS=DIR adds GC logs
	$(Q)scripts/install-packages accuracy
	$(Q)$(MAKE) $(JOBS) all java
	$(Q)LOGS='$(LOGS)' $(PYTHON) tests/bench/run.py accuracy $(ACCURACY)

stress: all java ## as root, for some 45 minutes: storms, kills and churn; STRESS_SCALE=0.1 is shorter
	$(Q)$(MAKE) $(JOBS) BUILD=$(BUILD)/sanitize CC=$(CLANG) CFLAGS='$(SANITIZE)' HARDENING= all
	$(Q)$(PYTHON) -m pytest tests/stress $(PYTEST)
	$(Q)$(MAKE) fuzz

pictures: all java ## as root: take the README's pictures again, from real runs
	$(Q)$(PYTHON) tests/bench/pictures.py

cross: ## compile everything for aarch64
	$(Q)$(MAKE) $(JOBS) BUILD=$(BUILD)/aarch64 CC=aarch64-linux-gnu-gcc WERROR=1 \
		CPPFLAGS='-idirafter /usr/include' objects

# A file is checked again when its object is rebuilt, which follows its headers too.
$(BUILD)/%.tidy: %.c $(BUILD)/%.o .clang-tidy
	$(call say,TIDY,$<)
	$(Q)clang-tidy --quiet $< -- $(C_OPTIONS) -fno-caret-diagnostics && touch $@

tidy: $(patsubst %.c,$(BUILD)/%.tidy,$(filter-out bpf/%,$(filter %.c,$(ALL_C))))

STRICT_BUILD ?= $(BUILD)/strict

lint: java ## formatters, linters, and warnings as errors
	$(Q)clang-format --dry-run --Werror $(ALL_C)
	$(Q)scripts/check-layers
	$(Q)$(MAKE) $(JOBS) -k BUILD=$(STRICT_BUILD) WERROR=1 tidy
	$(Q)clang-tidy --quiet bpf/*.c -- $(BPF_OPTIONS) -fno-caret-diagnostics
	$(Q)$(PYTHON) -m flake8 tests
	$(Q)NODE_PATH=/usr/share/nodejs:/usr/lib/nodejs eslint --format unix web
	$(Q)shellcheck $(SHELL_SCRIPTS)

format: ## rewrite the C sources in the house style
	$(Q)clang-format -i $(ALL_C)

-include $(OBJECTS:.o=.d) $(wildcard $(BUILD)/tests/*/*.d)
