# shellcheck shell=bash
# Finds a container engine and a base image, or provides them. Needs common.sh.

engine_dir=${RALPH_ENGINE_DIR:-/var/tmp/ralph-box-docker}
engine_pid=

engine_answers() { docker info >/dev/null 2>&1; }

# use_engine fails if there is no engine to be had. Call stop_engine at exit.
use_engine() { { engine_answers || start_engine; } && use_base; }

# The private engine has no bridge, so it leaves routes and firewall alone.
start_engine() {
	[[ $EUID == 0 ]] && has apt-get || return 1
	say "no engine answers; starting a private one from Debian's docker.io, in $engine_dir"
	need dockerd docker.io && need docker docker-cli || return 1
	(umask 077 && mkdir -p "$engine_dir")
	if [[ -L $engine_dir || ! -O $engine_dir ]]; then
		say "$engine_dir is not root's own; set RALPH_ENGINE_DIR"
		return 1
	fi
	unset DOCKER_CONTEXT DOCKER_TLS_VERIFY DOCKER_CERT_PATH
	export DOCKER_HOST=unix://$engine_dir/docker.sock
	# Held by each script that uses the engine, so that none stops it under another.
	exec 9>"$engine_dir/users" && flock --shared 9
	engine_answers && return

	# After a crash these name a process that is now some other program.
	grep -qsaF "$engine_dir/data" "/proc/$(cat "$engine_dir/pid" 2>/dev/null)/cmdline" ||
		rm -rf "$engine_dir/pid" "$engine_dir/exec/containerd"
	# Its own session keeps Ctrl-C from ending it before the run that it serves.
	setsid dockerd --data-root "$engine_dir/data" --exec-root "$engine_dir/exec" --pidfile "$engine_dir/pid" \
		--host "$DOCKER_HOST" --bridge none --iptables=false --ip-forward=false --ip-masq=false \
		</dev/null >"$engine_dir/log" 2>&1 9>&- &
	engine_pid=$!
	for _ in $(seq 300); do
		engine_answers && return
		kill -0 "$engine_pid" 2>/dev/null || break
		sleep 0.2
	done
	say "the engine did not start; see $engine_dir/log"
	return 1
}

# stop_engine stops the engine if this script started it. Its images stay.
stop_engine() {
	[[ -n $engine_pid ]] && flock 9 && kill "$engine_pid" 2>/dev/null || return 0
	wait "$engine_pid" || true
}

have_image() { docker image inspect "$1" >/dev/null 2>&1; }
pull_image() { say "pulling $1" && docker pull --quiet "$1" >/dev/null 2>&1; }

use_base() {
	if [[ -n ${RALPH_IMAGE_BASE:-} ]]; then
		have_image "$RALPH_IMAGE_BASE" || pull_image "$RALPH_IMAGE_BASE" || fail "RALPH_IMAGE_BASE cannot be pulled"
		return
	fi
	have_image debian:trixie && return
	have_image ralph-box/base:trixie || { pull_image debian:trixie && return; } || make_base ||
		{ say "an engine answers, but it has no base image and none could be made" && return 1; }
	export RALPH_IMAGE_BASE=ralph-box/base:trixie
}

make_base() {
	say "no image registry answers; making the base image with mmdebstrap, which takes a minute"
	need mmdebstrap mmdebstrap || return 1
	[[ -e /usr/share/keyrings/debian-archive-keyring.gpg ]] ||
		need debian-archive-keyring debian-archive-keyring || return 1
	local archive status=0
	archive=$(mktemp)
	mmdebstrap --quiet --variant=apt --format=tar trixie "$archive" >&2 &&
		docker import --change 'ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' \
			"$archive" ralph-box/base:trixie >/dev/null || status=$?
	rm -f "$archive"
	return "$status"
}
