# shellcheck shell=bash
# Provides the programs that the tests named TestServer... need. Needs common.sh.

use_server_tools() { use_compose && need systemd-analyze systemd; }

# use_compose names a Compose that the docker CLI lacks, for the tests to plug in.
use_compose() {
	docker compose version >/dev/null 2>&1 && return
	from_conda "${XDG_CACHE_HOME:-$HOME/.cache}/ralph-box/compose" docker-compose docker-compose ||
		need docker-compose docker-compose || return 1
	RALPH_TEST_COMPOSE=$(command -v docker-compose)
	export RALPH_TEST_COMPOSE
}
