#!/bin/sh
# Stands in for git under --engine none, where nothing covers the project's .git.
# In the project it uses the private git directory, and elsewhere it is plain git.
# The loop fills in the three paths. In variables, a nested run would inherit them.
real=@REAL@ project=@PROJECT@ private=@PRIVATE@
dir=$PWD option=
for arg; do
	case $option$arg in
	-C | -c) option=$arg:: ;;
	-C::*) dir=$(cd "$dir" && cd "$arg" 2>/dev/null && pwd) option= ;;
	-c::*) option= ;;
	--git-dir* | --work-tree* | init | clone) exec "$real" "$@" ;;
	-*) ;;
	*) break ;;
	esac
done
top=$("$real" -c 'safe.directory=*' -C "$dir" rev-parse --show-toplevel 2>/dev/null)
if [ -z "${GIT_DIR:-}" ] && [ "$top" = "$project" ]; then
	export GIT_DIR="$private" GIT_WORK_TREE="$project"
fi
exec "$real" "$@"
