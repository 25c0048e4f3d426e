#!/bin/sh
# Makes the archives beside this file with a build of f42224c, whose ledger has format 3.
# Each holds a project and its state folder, and they differ in how the last run ended.
#
#   make.sh PROGRAM
set -eu
program=$1 out=$(cd "$(dirname "$0")" && pwd) work=/tmp/format3
# shellcheck disable=SC2016 # the box expands these
agent='echo "$RALPH_FEATURE_ID" > "f$RALPH_FEATURE_ID.txt"'

run() { "$program" run --engine none --quiet --once --gate 'test=echo checking; ! test -e broken' "$@"; }

# history builds the first of three features, and has an attempt at the second rejected.
history() {
	rm -rf $work && mkdir -p $work/project/.ralph && cd $work/project
	export HOME=$work RALPH_STATE_DIR=$work/state
	git init -q --template= -b main
	git config user.name Tester && git config user.email tester@example.test
	echo hello >README && echo cache >.gitignore && echo mine >cache
	git add README .gitignore && git commit -qm start
	for n in 1 2 3; do
		echo "{\"id\": \"00$n\", \"description\": \"Write file $n\", \"passes\": false}"
	done | paste -sd, | sed 's/.*/{"features": [&]}/' >.ralph/prd.json
	printf 'fix_attempts: 0\nallow_hosts: [docs.example]\n' >.ralph/config.yaml
	run --trust --agent-cmd "$agent" "$@"
	run --agent-cmd 'rm -f cache; touch broken' "$@" || true
	"$program" memory observe discovery 'The parser is slow'
}

pack() {
	tar -C $work --exclude=state/projects/*/box --exclude=state/projects/*/tmp --owner=0 --group=0 --numeric-owner -czf "$out/$1.tar.gz" project state
}

history --workspace copy
pack copy

history
run --agent-cmd "$agent; echo half > half; kill -9 \$(ps -o ppid= -p \$PPID) \$PPID" || true
pack killed-at-work

history
mkdir $work/bin
# shellcheck disable=SC2016 # the wrapper expands these
printf '#!/bin/sh\ncase "$*" in *"ralph-box: accept"*) kill -9 $PPID; exit 1 ;; esac\nexec %s "$@"\n' "$(command -v git)" >$work/bin/git
chmod +x $work/bin/git
PATH=$work/bin:$PATH run --agent-cmd "$agent" || true
pack killed-at-commit
