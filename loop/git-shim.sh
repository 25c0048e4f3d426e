#!/bin/sh
# Stands in for git under --engine none, where nothing covers the project's .git.
# In the project it uses the private git directory, and elsewhere it is plain git.
dir=$PWD option=
for arg; do
	case $option$arg in
	-C | -c) option=$arg:: ;;
	-C::*) dir=$(cd "$dir" && cd "$arg" 2>/dev/null && pwd) option= ;;
	-c::*) option= ;;
	--git-dir* | --work-tree* | init | clone) exec "$RALPH_REAL_GIT" "$@" ;;
	-*) ;;
	*) break ;;
	esac
done
top=$("$RALPH_REAL_GIT" -c 'safe.directory=*' -C "$dir" rev-parse --show-toplevel 2>/dev/null)
if [ -z "${GIT_DIR:-}" ] && [ "$top" = "$RALPH_WORK_TREE" ]; then
	export GIT_DIR="$RALPH_GIT_DIR" GIT_WORK_TREE="$RALPH_WORK_TREE"
fi
exec "$RALPH_REAL_GIT" "$@"
